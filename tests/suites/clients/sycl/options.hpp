// Prices Asian options by simulating the paths of a share's price. This uses math functions and
// a reduction over each work-group.
#pragma once

#include "support.hpp"

#include <numeric>

class Options {
    static constexpr uint32_t paths = 8192, days = 48, group_size = 128;
    struct Contract {
        float strike, volatility, rate;
    };
    std::vector<Contract> contracts;
    std::vector<double> prices;

    static float payoff(const Contract &contract, uint32_t path) {
        float drift = (contract.rate - contract.volatility * contract.volatility / 2) / days;
        float spread = contract.volatility / sycl::sqrt(float(days)), price = 100, sum = 0;
        for (uint32_t day = 0; day < days; day++) {
            uint32_t draw = 2 * (path * days + day);
            float normal = sycl::sqrt(-2 * sycl::log(uniform(draw))) *
                           sycl::cos(6.2831853f * uniform(draw + 1));
            price *= sycl::exp(drift + spread * normal);
            sum += price;
        }
        return sycl::fmax(sum / days - contract.strike, 0.0f) * sycl::exp(-contract.rate);
    }

  public:
    Options() {
        for (int i = 0; i < 12; i++)
            contracts.push_back({90.0f + 2 * i, 0.1f + 0.03f * i, 0.01f * (i % 4)});
    }

    void run(sycl::queue &queue) {
        const size_t groups = paths / group_size, count = contracts.size();
        DeviceArray input(queue, contracts);
        DeviceArray<float> partial(queue, count * groups);
        const sycl::nd_range<2> range({count, paths}, {1, group_size});
        queue.parallel_for<Options>(range, [in = input.get(), out = partial.get()](auto item) {
            float value = payoff(in[item.get_global_id(0)], item.get_global_linear_id());
            value = sycl::reduce_over_group(item.get_group(), value, sycl::plus<>());
            if (item.get_group().leader())
                out[item.get_group_linear_id()] = value;
        });
        std::vector<float> sums = partial.read(count * groups);
        prices.clear();
        for (auto first = sums.begin(); first != sums.end(); first += groups)
            prices.push_back(std::accumulate(first, first + groups, 0.0) / paths);
    }

    void check() const {
        std::vector<double> reference(contracts.size());
        for (uint32_t path = 0; path < contracts.size() * paths; path++)
            reference[path / paths] += double(payoff(contracts[path / paths], path)) / paths;
        require_near(prices, reference, 1e-4, "price");
    }
};
