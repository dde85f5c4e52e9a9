// Answers a query about sales with oneDPL: it drops the refunds, sorts by customer, totals each
// customer's sales, and accumulates those totals.
#pragma once

#include <oneapi/dpl/algorithm>
#include <oneapi/dpl/execution>
#include <oneapi/dpl/iterator>
#include <oneapi/dpl/numeric>

#include "support.hpp"

#include <map>

class Analytics {
    static constexpr uint32_t sales = 1 << 19;
    std::vector<uint32_t> customers, found_customers;
    std::vector<int> amounts, running_totals;

  public:
    Analytics() {
        for (uint32_t i = 0; i < sales; i++) {
            customers.push_back(scramble(scramble(2 * i) % 20000) >> 8);
            amounts.push_back(int(scramble(2 * i + 1) % 1000) - 100);
        }
    }

    void run(sycl::queue &queue) {
        namespace dpl = oneapi::dpl;
        auto policy = dpl::execution::make_device_policy(queue);
        DeviceArray keys(queue, customers);
        DeviceArray values(queue, amounts);
        DeviceArray<uint32_t> kept_keys(queue, sales);
        DeviceArray<int> kept_values(queue, sales);
        auto all = dpl::make_zip_iterator(keys.get(), values.get());
        auto kept = dpl::make_zip_iterator(kept_keys.get(), kept_values.get());
        auto is_sale = [](const auto &sale) { return std::get<1>(sale) > 0; };
        size_t count = dpl::copy_if(policy, all, all + sales, kept, is_sale) - kept;
        uint32_t *first = kept_keys.get();
        dpl::sort_by_key(policy, first, first + count, kept_values.get());
        auto ends = dpl::reduce_by_segment(policy, first, first + count, kept_values.get(),
                                           keys.get(), values.get());
        count = ends.first - keys.get();
        dpl::inclusive_scan(policy, values.get(), ends.second, kept_values.get());
        found_customers = keys.read(count);
        running_totals = kept_values.read(count);
    }

    void check() const {
        std::map<uint32_t, int> totals;
        for (uint32_t i = 0; i < sales; i++)
            if (amounts[i] > 0)
                totals[customers[i]] += amounts[i];
        std::vector<uint32_t> expected_customers;
        std::vector<int> expected_totals;
        for (int sum = 0; auto [customer, total] : totals) {
            expected_customers.push_back(customer);
            expected_totals.push_back(sum += total);
        }
        require_near(found_customers, expected_customers, 0, "customer");
        require_near(running_totals, expected_totals, 0, "running total");
    }
};
