// Finds clusters of points by k-means. This uses local accessors, barriers and atomics on `float`.
#pragma once

#include "support.hpp"

class Clusters {
    static constexpr int points = 1 << 17, dimensions = 8, clusters = 24, rounds = 6;
    static constexpr int group_size = 256;
    // A cluster's totals are the sums of its points' coordinates, and then their number.
    static constexpr int totals_size = clusters * (dimensions + 1);
    // The coordinates are stored one dimension after another.
    std::vector<float> coordinates, first_centres, result;

    static int nearest(const float *coordinates, int point, const float *centres) {
        int best = 0;
        float least = INFINITY;
        for (int cluster = 0; cluster < clusters; cluster++) {
            float distance = 0;
            for (int d = 0; d < dimensions; d++) {
                float gap = coordinates[d * points + point] - centres[cluster * dimensions + d];
                distance += gap * gap;
            }
            if (distance < least)
                least = distance, best = cluster;
        }
        return best;
    }

    template <class T> static T mean(const T *totals, int index) {
        const T *own = totals + index / dimensions * (dimensions + 1);
        return own[index % dimensions] / own[dimensions];
    }

    template <sycl::memory_scope scope> static void add(float &total, float value) {
        sycl::atomic_ref<float, sycl::memory_order::relaxed, scope>(total).fetch_add(value);
    }

  public:
    Clusters() {
        for (int d = 0; d < dimensions; d++)
            for (int point = 0; point < points; point++)
                coordinates.push_back(10 * uniform(point % clusters * dimensions + d) +
                                      uniform(1000 + point * dimensions + d));
        for (int i = 0; i < clusters * dimensions; i++)
            first_centres.push_back(coordinates[i % dimensions * points + i / dimensions]);
    }

    void run(sycl::queue &queue) {
        DeviceArray input(queue, coordinates), centre_array(queue, first_centres);
        DeviceArray<float> total_array(queue, totals_size);
        float *in = input.get(), *centres = centre_array.get(), *totals = total_array.get();
        for (int round = 0; round < rounds; round++) {
            queue.fill(totals, 0.0f, totals_size);
            queue.submit([&](sycl::handler &handler) {
                sycl::local_accessor<float> own(totals_size, handler);
                const sycl::nd_range<1> range(points, group_size);
                handler.parallel_for<Clusters>(range, [=](sycl::nd_item<1> item) {
                    using sycl::memory_scope;
                    int point = item.get_global_id(0), id = item.get_local_id(0);
                    if (id < totals_size)
                        own[id] = 0;
                    sycl::group_barrier(item.get_group());
                    int first = nearest(in, point, centres) * (dimensions + 1);
                    for (int d = 0; d < dimensions; d++)
                        add<memory_scope::work_group>(own[first + d], in[d * points + point]);
                    add<memory_scope::work_group>(own[first + dimensions], 1);
                    sycl::group_barrier(item.get_group());
                    if (id < totals_size)
                        add<memory_scope::device>(totals[id], own[id]);
                });
            });
            queue.parallel_for<class MoveCentres>(
                clusters * dimensions, [=](sycl::id<1> i) { centres[i] = mean(totals, i); });
        }
        result = centre_array.read(first_centres.size());
    }

    void check() const {
        std::vector<float> centres = first_centres;
        for (int round = 0; round < rounds; round++) {
            std::vector<double> totals(totals_size);
            for (int point = 0; point < points; point++) {
                int first = nearest(coordinates.data(), point, centres.data()) * (dimensions + 1);
                for (int d = 0; d < dimensions; d++)
                    totals[first + d] += coordinates[d * points + point];
                totals[first + dimensions]++;
            }
            for (size_t i = 0; i < centres.size(); i++)
                centres[i] = mean(totals.data(), i);
        }
        require_near(result, centres, 1e-4, "centre");
    }
};
