// Heat spreads through a plate whose conductivity varies. This uses buffers and accessors.
#pragma once

#include "support.hpp"

class Heat {
    static constexpr size_t side = 768;
    static constexpr int steps = 40;
    std::vector<float> start, conductivity, result;

    static float next(float centre, float neighbours, float conductivity) {
        return centre + conductivity * (neighbours - 4 * centre);
    }

  public:
    Heat() {
        for (uint32_t i = 0; i < side * side; i++) {
            start.push_back(100 * uniform(2 * i));
            conductivity.push_back(0.2f * uniform(2 * i + 1));
        }
    }

    void run(sycl::queue &queue) {
        const sycl::range<2> plate(side, side);
        std::vector<float> other = result = start;
        sycl::buffer<float, 2> planes[] = {{result.data(), plate}, {other.data(), plate}};
        sycl::buffer<float, 2> material(std::as_const(conductivity).data(), plate);
        for (int step = 0; step < steps; step++) {
            queue.submit([&](sycl::handler &handler) {
                sycl::accessor from(planes[step % 2], handler, sycl::read_only);
                sycl::accessor to(planes[1 - step % 2], handler, sycl::read_write);
                sycl::accessor k(material, handler, sycl::read_only);
                handler.parallel_for<Heat>(plate - 2, [=](sycl::id<2> inner) {
                    size_t y = inner[0] + 1, x = inner[1] + 1;
                    float around = from[y - 1][x] + from[y + 1][x] + from[y][x - 1] + from[y][x + 1];
                    to[y][x] = next(from[y][x], around, k[y][x]);
                });
            });
        }
    }

    void check() const {
        std::vector<float> from = start, to = start;
        for (int step = 0; step < steps; step++) {
            for (size_t y = 1; y < side - 1; y++) {
                for (size_t i = y * side + 1; i < (y + 1) * side - 1; i++) {
                    float around = from[i - side] + from[i + side] + from[i - 1] + from[i + 1];
                    to[i] = next(from[i], around, conductivity[i]);
                }
            }
            from.swap(to);
        }
        require_near(result, from, 1e-5, "temperature");
    }
};
