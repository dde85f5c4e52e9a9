// Solves a sparse linear system by conjugate gradients. This uses `sycl::reduction`, pointers in a
// struct, and many short kernels.
#pragma once

#include "support.hpp"

class Solver {
    static constexpr int side = 48, unknowns = side * side * side, steps = 40;
    // The matrix has compressed rows. It couples each cell of a cube to the cells beside it.
    std::vector<int> row_starts{0}, columns;
    std::vector<float> values, solution, result;

    struct Matrix {
        const int *row_starts, *columns;
        const float *values;

        float row_times(int row, const float *vector) const {
            float sum = 0;
            for (int i = row_starts[row]; i < row_starts[row + 1]; i++)
                sum += values[i] * vector[columns[i]];
            return sum;
        }
    };

  public:
    Solver() {
        auto put = [&](int column, float value) {
            columns.push_back(column);
            values.push_back(value);
        };
        for (int row = 0; row < unknowns; row++) {
            put(row, 6.2f + uniform(row));
            for (int stride : {1, side, side * side}) {
                if (row / stride % side > 0)
                    put(row - stride, -1);
                if (row / stride % side < side - 1)
                    put(row + stride, -1);
            }
            row_starts.push_back(columns.size());
            solution.push_back(uniform(unknowns + row) - 0.5f);
        }
    }

    void run(sycl::queue &queue) {
        DeviceArray starts(queue, row_starts), indices(queue, columns);
        DeviceArray entries(queue, values), known(queue, solution);
        DeviceArray<float> vectors(queue, 4 * unknowns), scalars(queue, 2 * steps + 1);
        const Matrix matrix{starts.get(), indices.get(), entries.get()};
        float *x = vectors.get(), *residual = x + unknowns, *direction = residual + unknowns;
        float *product = direction + unknowns, *norm = scalars.get();
        auto sum_into = [](float *total) {
            return sycl::reduction(total, sycl::plus<>(),
                                   sycl::property::reduction::initialize_to_identity());
        };
        const sycl::range<1> all(unknowns);
        queue.parallel_for<Solver>(all, sum_into(norm), [=, s = known.get()](auto i, auto &sum) {
            x[i] = 0;
            direction[i] = residual[i] = matrix.row_times(i, s);
            sum += residual[i] * residual[i];
        });
        // Each step adds two scalars: the curvature along the direction, and the residual's norm.
        for (int step = 0; step < steps; step++, norm += 2) {
            queue.parallel_for<class Multiply>(all, sum_into(norm + 1), [=](auto i, auto &sum) {
                product[i] = matrix.row_times(i, direction);
                sum += product[i] * direction[i];
            });
            queue.parallel_for<class Advance>(all, sum_into(norm + 2), [=](auto i, auto &sum) {
                float length = norm[0] / norm[1];
                x[i] += length * direction[i];
                residual[i] -= length * product[i];
                sum += residual[i] * residual[i];
            });
            queue.parallel_for<class Turn>(all, [=](sycl::id<1> i) {
                direction[i] = residual[i] + norm[2] / norm[0] * direction[i];
            });
        }
        result = vectors.read(unknowns);
    }

    void check() const { require_near(result, solution, 1e-4, "solution"); }
};
