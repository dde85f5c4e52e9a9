// What the SYCL applications share: device memory, random numbers and comparisons.
#pragma once

#include <sycl/sycl.hpp>

#include <cmath>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

inline void require(bool holds, const std::string &what) {
    if (!holds)
        throw std::runtime_error("expected " + what);
}

// The tolerance is relative to the reference's largest magnitude.
template <class T, class U>
void require_near(const std::vector<T> &found, const std::vector<U> &reference, double tolerance,
                  const std::string &what) {
    require(found.size() == reference.size(), what + " to have the reference's length");
    double scale = 0;
    for (double value : reference)
        scale = std::max(scale, std::abs(value));
    for (size_t i = 0; i < found.size(); i++)
        require(std::abs(double(found[i]) - reference[i]) <= tolerance * scale,
                what + "[" + std::to_string(i) + "] to be " + std::to_string(reference[i]) +
                    ", not " + std::to_string(found[i]));
}

// Returns the same random bits for the same number, on the host and on the device.
inline uint32_t scramble(uint32_t x) {
    for (int round = 0; round < 3; round++)
        x = (x ^ x >> 15) * 0x9e3779b1u + 0x7f4a7c15u;
    return x ^ x >> 16;
}

// Returns a random number that lies strictly between 0 and 1.
inline float uniform(uint32_t x) { return ((scramble(x) >> 9) + 0.5f) * 0x1p-23f; }

// An array in device memory, for use on an in-order queue.
template <class T> class DeviceArray {
  public:
    DeviceArray(sycl::queue &queue, size_t length)
        : queue(queue), data(sycl::malloc_device<T>(length, queue)) {
        require(data, "enough device memory");
    }
    DeviceArray(sycl::queue &queue, const std::vector<T> &values)
        : DeviceArray(queue, values.size()) {
        queue.copy(values.data(), data, values.size());
    }
    DeviceArray(const DeviceArray &) = delete;
    ~DeviceArray() {
        queue.wait();
        sycl::free(data, queue);
    }

    T *get() const { return data; }

    std::vector<T> read(size_t length) const {
        std::vector<T> values(length);
        queue.copy(data, values.data(), length).wait_and_throw();
        return values;
    }

  private:
    sycl::queue &queue;
    T *data;
};
