// Smooths a series with SYCL. It has a bug, which docs/guide/sycl.md finds.
#include <sycl/sycl.hpp>

#include <cstdio>

int main() {
    const size_t n = 1024;
    sycl::queue queue;
    float *series = sycl::malloc_device<float>(n + 1, queue);
    float *smooth = sycl::malloc_shared<float>(n, queue);
    queue.parallel_for<class Fill>(n + 1, [=](sycl::id<1> i) { series[i] = i; });
    queue.parallel_for<class Smooth>(n, [=](sycl::id<1> i) {
        smooth[i] = (series[i] + series[i + 1]) / 2;
    });
    queue.wait();
    std::printf("%g\n", smooth[n - 1]);
    sycl::free(series, queue);
    sycl::free(smooth, queue);
}
