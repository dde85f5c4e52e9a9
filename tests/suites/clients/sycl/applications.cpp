// Runs small SYCL applications, checks each against plain C++, and prints how long it took.
// Usage: applications [--repeat N] [NAME...]
//
// Each line of output has a name, the seconds from the start of the process to the application's
// first result, and the seconds of its fastest run. All applications are in one translation unit,
// because SYCL's headers take most of the time to compile.

// oneDPL's headers must come before the standard library's.
#include "analytics.hpp"

#include "clusters.hpp"
#include "heat.hpp"
#include "options.hpp"
#include "solver.hpp"

#include <chrono>
#include <cstdio>
#include <set>

using Clock = std::chrono::steady_clock;

static const Clock::time_point process_start = Clock::now();

static double seconds_since(Clock::time_point start) {
    return std::chrono::duration<double>(Clock::now() - start).count();
}

// An application makes its input in its constructor. `run` computes on the device and leaves the
// result on the host, and `check` throws if that differs from the reference.
template <class Application> static void measure(const char *name, sycl::queue &queue, int runs) {
    Application application;
    double first = 0, fastest = INFINITY;
    for (int run = 0; run < runs; run++) {
        auto start = Clock::now();
        application.run(queue);
        fastest = std::min(fastest, seconds_since(start));
        if (run == 0)
            first = seconds_since(process_start);
    }
    application.check();
    std::printf("%s %.4f %.6f\n", name, first, fastest);
}

int main(int argc, char **argv) try {
    const std::pair<const char *, decltype(&measure<Heat>)> applications[] = {
        {"analytics", measure<Analytics>}, {"clusters", measure<Clusters>}, {"heat", measure<Heat>},
        {"options", measure<Options>},     {"solver", measure<Solver>},
    };
    bool repeats = argc > 2 && argv[1] == std::string("--repeat");
    std::set<std::string> wanted(argv + (repeats ? 3 : 1), argv + argc);
    auto rethrow = [](sycl::exception_list errors) {
        for (auto &error : errors)
            std::rethrow_exception(error);
    };
    sycl::queue queue(rethrow, sycl::property::queue::in_order());
    size_t count = 0;
    for (auto [name, measure] : applications) {
        if (wanted.empty() || wanted.count(name)) {
            measure(name, queue, repeats ? std::stoi(argv[2]) : 1);
            count++;
        }
    }
    require(count >= wanted.size(), "an application of that name");
} catch (std::exception &error) {
    std::fprintf(stderr, "applications: %s\n", error.what());
    return 1;
}
