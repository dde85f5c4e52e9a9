// Checks each SYCL feature that asks something different of the driver.
// Usage: features [NAME...]
// A check that needs an aspect which the device lacks is skipped, and says so.
#include <sycl/sycl.hpp>

#include <algorithm>
#include <cassert>
#include <cmath>
#include <complex>
#include <cstdio>
#include <cstring>
#include <numeric>
#include <stdexcept>
#include <string>
#include <unistd.h>
#include <vector>

namespace oneapi = sycl::ext::oneapi;
using sycl::access::address_space;

struct Skip { const char *why; };

#define CHECK(condition) \
  do { if (!(condition)) throw std::runtime_error("line " + std::to_string(__LINE__) + ": " #condition); } while (0)

static bool near(double got, double want, double tolerance) {
  return std::fabs(got - want) <= tolerance * std::max(1.0, std::fabs(want));
}

static void need(sycl::queue &q, sycl::aspect aspect, const char *why) {
  if (!q.get_device().has(aspect)) throw Skip{why};
}

// Zeroed shared memory that lives until the end of the scope.
template <class T> struct Shared {
  Shared(sycl::queue &q, size_t n) : q(q), p(sycl::malloc_shared<T>(n, q)) {
    CHECK(p);
    std::memset(static_cast<void *>(p), 0, n * sizeof(T));
  }
  ~Shared() { sycl::free(p, q); }
  sycl::queue &q;
  T *p;
};
#define SHARED(T, name, n) Shared<T> name##_owner(q, n); T *name = name##_owner.p

// What `run` writes to file descriptor 1.
template <class F> static std::string output_of(F run) {
  std::fflush(stdout);
  FILE *file = std::tmpfile();
  int saved = dup(1);
  dup2(fileno(file), 1);
  auto restore = [&] { std::fflush(stdout); dup2(saved, 1); close(saved); };
  try { run(); } catch (...) { restore(); throw; }
  restore();
  std::string text(4096, 0);
  std::rewind(file);
  text.resize(std::fread(text.data(), 1, text.size(), file));
  std::fclose(file);
  return text;
}

// A prime size above 1024 makes the runtime round the range up and launch a wrapper kernel.
static void buffers(sycl::queue &q) {
  const size_t n = 4099;
  std::vector<int> a(n), b(n), grid(24 * 40);
  std::iota(a.begin(), a.end(), 0);
  {
    sycl::buffer in(a), out(b);
    sycl::buffer<int, 2> plane(grid.data(), {24, 40});
    q.submit([&](sycl::handler &h) {
      sycl::accessor x(in, h, sycl::read_only);
      sycl::accessor y(out, h, sycl::write_only, sycl::no_init);
      h.parallel_for<class Buffers>(n, [=](sycl::id<1> i) { y[i] = 3 * x[i] + 1; });
    });
    sycl::buffer part(out, sycl::id<1>(1024), sycl::range<1>(256));
    q.submit([&](sycl::handler &h) {
      sycl::accessor y(part, h);
      h.parallel_for<class SubBuffer>(256, [=](sycl::id<1> i) { y[i] = -y[i]; });
    });
    q.submit([&](sycl::handler &h) { h.fill(sycl::accessor(plane, h, sycl::write_only), 7); });
    q.submit([&](sycl::handler &h) {
      sycl::accessor window(plane, h, sycl::range<2>(4, 8), sycl::id<2>(2, 3));
      h.parallel_for<class Ranged>(sycl::range<2>(4, 8), [=](sycl::item<2> i) { window[i] = i.get_linear_id(); });
    });
  }
  for (int i = 0; i < int(n); i++) CHECK(b[i] == (i >= 1024 && i < 1280 ? -1 : 1) * (3 * i + 1));
  for (int y = 0; y < 24; y++)
    for (int x = 0; x < 40; x++)
      CHECK(grid[y * 40 + x] == (y >= 2 && y < 6 && x >= 3 && x < 11 ? (y - 2) * 8 + x - 3 : 7));
}

// Pointers arrive as arguments, inside an array in a by-value struct, and from memory.
static void usm(sycl::queue &q) {
  struct Node { Node *next; int value; };
  struct Views { int *row[2]; };
  const int n = 256;
  int *device = sycl::malloc_device<int>(n, q), *host = sycl::malloc_host<int>(n, q);
  SHARED(int, out, n);
  SHARED(Node, list, n);
  CHECK(device && host);
  CHECK(sycl::get_pointer_type(device + 5, q.get_context()) == sycl::usm::alloc::device);
  for (int i = 0; i < n; i++) host[i] = i, list[i] = {i % 8 == 7 ? nullptr : list + i + 1, i};
  auto cleared = q.memset(device, 0, n * sizeof(int));
  auto filled = q.fill(device, 5, n / 2, cleared);
  auto fetched = q.prefetch(out, n * sizeof(int));
  Views views{{device, host}};
  auto ran = q.parallel_for<class Usm>(sycl::range<1>(n), {filled, fetched}, [=](sycl::id<1> i) {
    int sum = views.row[i % 2][i];
    for (Node *node = list + i; node; node = node->next) sum += node->value;
    out[i] = sum;
  });
  std::vector<int> copy(n);
  q.memcpy(copy.data(), out, n * sizeof(int), ran).wait_and_throw();
  sycl::free(device, q);
  sycl::free(host, q);
  for (int i = 0; i < n; i++) {
    int want = i % 2 ? i : i < n / 2 ? 5 : 0;
    for (int j = i; j <= (i | 7); j++) want += j;
    CHECK(copy[i] == want);
  }
}

// Local memory as an argument and as a variable of the module.
static void local_memory(sycl::queue &q) {
  const int n = 64, t = 8;
  SHARED(int, in, n * n);
  SHARED(int, out, n * n);
  std::iota(in, in + n * n, 0);
  q.submit([&](sycl::handler &h) {
    sycl::local_accessor<int, 2> tile({t, t + 1}, h);
    h.parallel_for<class Local>(sycl::nd_range<2>({n, n}, {t, t}), [=](sycl::nd_item<2> it) {
      auto &corner = *oneapi::group_local_memory_for_overwrite<int>(it.get_group());
      int y = it.get_local_id(0), x = it.get_local_id(1);
      tile[y][x] = in[it.get_global_linear_id()];
      if (it.get_group().leader()) corner = it.get_group_linear_id();
      sycl::group_barrier(it.get_group());
      out[(it.get_group(1) * t + y) * n + it.get_group(0) * t + x] = tile[x][y] + 10000 * corner;
    });
  }).wait_and_throw();
  for (int y = 0; y < n; y++)
    for (int x = 0; x < n; x++) CHECK(out[x * n + y] == y * n + x + 10000 * (y / t * (n / t) + x / t));
}

static void hierarchical(sycl::queue &q) {
  SHARED(int, out, 8 * 32);
  q.submit([&](sycl::handler &h) {
    h.parallel_for_work_group<class Hierarchical>(sycl::range<1>(8), sycl::range<1>(32), [=](sycl::group<1> g) {
      int tile[32];
      int base = 100 * g.get_group_id(0);
      g.parallel_for_work_item([&](sycl::h_item<1> i) { tile[i.get_local_id(0)] = base + i.get_local_id(0); });
      g.parallel_for_work_item([&](sycl::h_item<1> i) { out[i.get_global_id(0)] = tile[31 - i.get_local_id(0)]; });
    });
  }).wait_and_throw();
  for (int i = 0; i < 8 * 32; i++) CHECK(out[i] == 100 * (i / 32) + 31 - i % 32);
}

static void reductions(sycl::queue &q) {
  struct Best { int value, index; };
  const int n = 10007;
  SHARED(int, in, n);
  SHARED(int, ints, 2);
  SHARED(float, sum, 1);
  SHARED(Best, best, 1);
  for (int i = 0; i < n; i++) in[i] = i * 7919 % n;
  auto larger = [](Best a, Best b) { return a.value > b.value ? a : b; };
  q.parallel_for<class SumMax>(sycl::range<1>(n), sycl::reduction(ints, sycl::plus<>()),
      sycl::reduction(ints + 1, sycl::maximum<>()),
      [=](sycl::id<1> i, auto &s, auto &m) { s += in[i]; m.combine(in[i]); }).wait_and_throw();
  q.parallel_for<class FloatSum>(sycl::nd_range<1>(4096, 64), sycl::reduction(sum, sycl::plus<>()),
      [=](sycl::nd_item<1> it, auto &s) { s += float(it.get_global_id(0) % 16); }).wait_and_throw();
  q.parallel_for<class ArgMax>(sycl::range<1>(n), sycl::reduction(best, Best{-1, -1}, larger),
      [=](sycl::id<1> i, auto &b) { b.combine({in[i], int(i)}); }).wait_and_throw();
  CHECK(ints[0] == n * (n - 1) / 2 && ints[1] == n - 1);
  CHECK(*sum == 256 * 120);
  CHECK(best->value == n - 1 && in[best->index] == n - 1);
}

template <int S> class SubGroups;
template <int S> static void sub_groups_of(sycl::queue &q) {
  auto sizes = q.get_device().get_info<sycl::info::device::sub_group_sizes>();
  if (!std::count(sizes.begin(), sizes.end(), S)) throw Skip{"no such sub-group size"};
  const int n = 128, k = 11;
  SHARED(int, out, n * k);
  q.parallel_for<SubGroups<S>>(sycl::nd_range<1>(n, 64), [=](sycl::nd_item<1> it) [[sycl::reqd_sub_group_size(S)]] {
    auto g = it.get_sub_group();
    int v = it.get_global_id(0), lane = g.get_local_linear_id(), *o = out + v * k;
    o[0] = g.get_local_linear_range() * 1000 + g.get_group_linear_id() * 100 + lane;
    o[1] = sycl::reduce_over_group(g, v, sycl::plus<>());
    o[2] = sycl::inclusive_scan_over_group(g, 2, sycl::plus<>());
    o[3] = sycl::exclusive_scan_over_group(g, float(v), -1.0f, sycl::maximum<>());
    o[4] = sycl::group_broadcast(g, v, 3);
    o[5] = sycl::shift_group_left(g, v, 1);
    o[6] = sycl::shift_group_right(g, short(v), 2);
    o[7] = sycl::permute_group_by_xor(g, float(v), 5);
    o[8] = sycl::select_from_group(g, int64_t(v) << 33, S - 1 - lane) >> 33;
    o[9] = sycl::any_of_group(g, v == 5) + 2 * sycl::all_of_group(g, v < 64);
    o[10] = sycl::reduce_over_group(g, 1 << lane % 8, sycl::bit_or<>());
  }).wait_and_throw();
  for (int v = 0; v < n; v++) {
    int lane = v % S, first = v - lane, *o = out + v * k;
    CHECK(o[0] == S * 1000 + v % 64 / S * 100 + lane);
    CHECK(o[1] == S * first + S * (S - 1) / 2);
    CHECK(o[2] == 2 * lane + 2);
    CHECK(o[3] == (lane ? v - 1 : -1));
    CHECK(o[4] == first + 3);
    CHECK(lane == S - 1 || o[5] == v + 1);
    CHECK(lane < 2 || o[6] == v - 2);
    CHECK(o[7] == (v ^ 5));
    CHECK(o[8] == first + S - 1 - lane);
    CHECK(o[9] == (first == 0) + 2 * (v < 64));
    CHECK(o[10] == 255);
  }
}

static void ballot(sycl::queue &q) {
  SHARED(unsigned, out, 64);
  q.parallel_for<class Ballot>(sycl::nd_range<1>(64, 32), [=](sycl::nd_item<1> it) [[sycl::reqd_sub_group_size(16)]] {
    oneapi::group_ballot(it.get_sub_group(), it.get_global_id(0) % 4 == 1).extract_bits(out[it.get_global_id(0)]);
  }).wait_and_throw();
  for (int i = 0; i < 64; i++) CHECK(out[i] == 0x2222);
}

static void work_groups(sycl::queue &q) {
  const int n = 256, w = 64;
  SHARED(int, in, n);
  SHARED(int, out, n * 5);
  SHARED(int, scanned, n);
  std::iota(in, in + n, 0);
  q.submit([&](sycl::handler &h) {
    sycl::local_accessor<int> tile(w, h);
    h.parallel_for<class WorkGroups>(sycl::nd_range<1>(n, w), [=](sycl::nd_item<1> it) {
      auto g = it.get_group();
      int v = it.get_global_id(0), first = g.get_group_id(0) * w, *o = out + v * 5;
      auto source = sycl::address_space_cast<address_space::global_space, sycl::access::decorated::yes>(in + first);
      it.wait_for(it.async_work_group_copy(tile.get_multi_ptr<sycl::access::decorated::yes>(), source, w));
      o[0] = sycl::reduce_over_group(g, v, sycl::minimum<>());
      o[1] = sycl::exclusive_scan_over_group(g, int64_t(3), sycl::plus<>());
      o[2] = sycl::group_broadcast(g, v, 9);
      o[3] = sycl::none_of_group(g, v == 70);
      o[4] = tile[w - 1 - v % w];
      sycl::joint_inclusive_scan(g, in + first, in + first + w, scanned + first, sycl::plus<>());
    });
  }).wait_and_throw();
  for (int v = 0; v < n; v++) {
    int lane = v % w, first = v - lane, *o = out + v * 5;
    CHECK(o[0] == first && o[1] == 3 * lane && o[2] == first + 9 && o[3] == (first != 64));
    CHECK(o[4] == first + w - 1 - lane);
    CHECK(scanned[v] == (lane + 1) * (first + v) / 2);
  }
}

// Products and bitwise operations over a work-group, which OpenCL C has only as an extension.
static void work_group_products(sycl::queue &q) {
  SHARED(int, out, 3 * 64);
  q.parallel_for<class Products>(sycl::nd_range<1>(64, 64), [=](sycl::nd_item<1> it) {
    int v = it.get_global_id(0);
    out[3 * v] = sycl::reduce_over_group(it.get_group(), v % 8 ? 1 : 2, sycl::multiplies<>());
    out[3 * v + 1] = sycl::inclusive_scan_over_group(it.get_group(), 1, sycl::bit_xor<>());
    out[3 * v + 2] = sycl::reduce_over_group(it.get_group(), v != 40, sycl::logical_and<>());
  }).wait_and_throw();
  for (int v = 0; v < 64; v++) CHECK(out[3 * v] == 256 && out[3 * v + 1] == 1 - v % 2 && out[3 * v + 2] == 0);
}

template <class T, address_space Space = address_space::generic_space>
using Atomic = sycl::atomic_ref<T, sycl::memory_order::relaxed, sycl::memory_scope::device, Space>;

static void atomics(sycl::queue &q) {
  const int n = 1024;
  SHARED(int, ints, 6);
  q.submit([&](sycl::handler &h) {
    sycl::local_accessor<int> count(1, h);
    h.parallel_for<class Atomics>(sycl::nd_range<1>(n, 64), [=](sycl::nd_item<1> it) {
      int v = it.get_global_id(0);
      Atomic<int, address_space::local_space> local(count[0]);
      if (it.get_group().leader()) local.store(0);
      sycl::group_barrier(it.get_group());
      local++;
      Atomic<int, address_space::global_space>(ints[0]) += v;
      Atomic<int>(ints[1]).fetch_min(-v);
      Atomic<int>(ints[2]).fetch_or(1 << v % 20);
      Atomic<int> swapped(ints[3]);
      for (int old = swapped.load(); !swapped.compare_exchange_weak(old, old + 3);) {}
      sycl::atomic_fence(sycl::memory_order::acq_rel, sycl::memory_scope::device);
      sycl::group_barrier(it.get_group());
      if (it.get_group().leader()) Atomic<int>(ints[4]).fetch_add(local.exchange(0));
    });
  }).wait_and_throw();
  CHECK(ints[0] == n * (n - 1) / 2 && ints[1] == 1 - n && ints[2] == 0xfffff && ints[3] == 3 * n && ints[4] == n);
}

static void wide_and_float_atomics(sycl::queue &q) {
  need(q, sycl::aspect::atomic64, "no 64-bit atomics");
  SHARED(float, floats, 3);
  SHARED(int64_t, wide, 1);
  q.parallel_for<class FloatAtomics>(1024, [=](sycl::id<1> i) {
    Atomic<float>(floats[0]) += 0.5f;
    Atomic<float>(floats[1]).fetch_max(float(i));
    Atomic<float>(floats[2]).fetch_min(-float(i));
    Atomic<int64_t>(wide[0]) += int64_t(1) << 33;
  }).wait_and_throw();
  CHECK(floats[0] == 512 && floats[1] == 1023 && floats[2] == -1023 && *wide == int64_t(1) << 43);
}

struct Line { float slope; int offset; };
constexpr sycl::specialization_id<int> repeats(1);
constexpr sycl::specialization_id<bool> negate(false);
constexpr sycl::specialization_id<Line> line(Line{1, 0});

// The same kernel with the defaults and then with two sets of values.
static void spec_constants(sycl::queue &q) {
  SHARED(float, out, 16);
  for (int round = 0; round < 3; round++) {
    q.submit([&](sycl::handler &h) {
      if (round) {
        h.set_specialization_constant<repeats>(round + 1);
        h.set_specialization_constant<negate>(round == 2);
        h.set_specialization_constant<line>({0.5f, round});
      }
      h.parallel_for<class Spec>(16, [=](sycl::item<1> i, sycl::kernel_handler k) {
        Line l = k.get_specialization_constant<line>();
        float sum = 0;
        for (int r = 0; r < k.get_specialization_constant<repeats>(); r++) sum += l.slope * int(i) + l.offset;
        out[i] = k.get_specialization_constant<negate>() ? -sum : sum;
      });
    }).wait_and_throw();
    for (int i = 0; i < 16; i++) CHECK(out[i] == (round == 2 ? -1 : 1) * (round + 1) * ((round ? 0.5f : 1) * i + round));
  }
}

static void halves(sycl::queue &q) {
  need(q, sycl::aspect::fp16, "no fp16");
  SHARED(sycl::half, h, 64);
  q.parallel_for<class Halves>(64, [=](sycl::id<1> i) {
    sycl::half x = float(i);
    sycl::half2 pair = sycl::fma(sycl::half2(x, x), sycl::half2(0.5f, 2.0f), sycl::half2(1.0f, 0.0f));
    h[i] = pair.x() + sycl::sqrt(pair.y());
  }).wait_and_throw();
  for (int i = 0; i < 64; i++) CHECK(near(float(h[i]), 0.5 * i + 1 + std::sqrt(2.0 * i), 3e-3));
}

// With 8 significant bits, 257 and 259 are ties and go to the even neighbour.
static void bfloat16(sycl::queue &q) {
  SHARED(float, v, 4);
  for (int i = 0; i < 4; i++) v[i] = 256 + i;
  q.parallel_for<class Bfloat>(4, [=](sycl::id<1> i) { v[i] = oneapi::bfloat16(v[i]) * oneapi::bfloat16(2.0f); })
      .wait_and_throw();
  CHECK(v[0] == 512 && v[1] == 512 && v[2] == 516 && v[3] == 520);
}

// A device without fp64 must refuse this kernel, and no other.
static void doubles(sycl::queue &q) {
  SHARED(double, d, 64);
  bool refused = false;
  try {
    q.parallel_for<class Doubles>(64, [=](sycl::id<1> i) {
      double x = 1 + double(i) / 7;
      d[i] = sycl::exp(x) / sycl::sqrt(x) + std::atan2(x, 3.0);
    }).wait_and_throw();
  } catch (sycl::exception &e) {
    if (e.code() != sycl::errc::kernel_not_supported) throw;
    refused = true;
  }
  CHECK(refused == !q.get_device().has(sycl::aspect::fp64));
  for (int i = 0; i < 64 && !refused; i++) {
    double x = 1 + i / 7.0;
    CHECK(near(d[i], std::exp(x) / std::sqrt(x) + std::atan2(x, 3.0), 1e-14));
  }
}

static void math(sycl::queue &q) {
  const int n = 64, k = 8;
  SHARED(float, out, n * k);
  SHARED(unsigned, bits, n);
  q.parallel_for<class Math>(n, [=](sycl::id<1> i) {
    float x = 0.25f + float(i) / 8, cosine, *o = out + i * k;
    int exponent;
    using namespace sycl;
    constexpr auto space = address_space::private_space;
    o[0] = sincos(x, address_space_cast<space, access::decorated::no>(&cosine));
    o[1] = cosine;
    o[2] = sycl::pow(x, 1.5f) + sycl::log(x) + sycl::erf(x) + sycl::tanh(x) + rsqrt(x);
    o[3] = sycl::frexp(x, address_space_cast<space, access::decorated::no>(&exponent));
    o[4] = exponent;
    o[5] = dot(cross(float3(x, 0, 0), float3(0, 2, 0)), float3(1)) + length(float2(3 * x, 4 * x));
    o[6] = native::exp(-x);
    o[7] = sycl::clamp(x, 1.0f, 2.0f) + sycl::isnan(sycl::sqrt(x - 4)) + sycl::fmod(x, 0.75f);
    unsigned u = i + 1;
    bits[i] = popcount(u) + 100 * clz(u) + 10000 * mul_hi(u << 24, 0x100u) + add_sat(uint8_t(u), uint8_t(250)) / 255;
  }).wait_and_throw();
  for (int i = 0; i < n; i++) {
    double x = 0.25 + i / 8.0;
    float *o = out + i * k;
    int exponent;
    CHECK(near(o[0], std::sin(x), 1e-6) && near(o[1], std::cos(x), 1e-6));
    CHECK(near(o[2], std::pow(x, 1.5) + std::log(x) + std::erf(x) + std::tanh(x) + 1 / std::sqrt(x), 1e-5));
    CHECK(o[3] == std::frexp(x, &exponent) && o[4] == exponent);
    CHECK(near(o[5], 7 * x, 1e-5) && near(o[6], std::exp(-x), 1e-3));
    CHECK(near(o[7], std::clamp(x, 1.0, 2.0) + (x < 4) + std::fmod(x, 0.75), 1e-6));
    unsigned u = i + 1;
    CHECK(bits[i] == __builtin_popcount(u) + 100 * __builtin_clz(u) + 10000 * u + (u >= 5));
  }
}

// <cmath>, <complex> and <cstring> come from the compiler's device libraries.
static void cpp_library(sycl::queue &q) {
  using Complex = std::complex<float>;
  SHARED(Complex, z, 32);
  SHARED(char, text, 64);
  std::strcpy(text, "copied by the device");
  q.parallel_for<class Library>(32, [=](sycl::id<1> i) {
    Complex a(float(i) / 16, std::cos(float(i)));
    z[i] = std::exp(a) * a / Complex(2, 1) + std::abs(a);
    if (i == 0) std::memcpy(text + 32, text, 10 + text[31]);
  }).wait_and_throw();
  for (int i = 0; i < 32; i++) {
    std::complex<double> a(i / 16.0, std::cos(i)), want = std::exp(a) * a / std::complex<double>(2, 1) + std::abs(a);
    CHECK(near(z[i].real(), want.real(), 1e-4) && near(z[i].imag(), want.imag(), 1e-4));
  }
  CHECK(std::string(text + 32) == "copied by ");
}

static void vectors(sycl::queue &q) {
  SHARED(sycl::float4, in, 1);
  SHARED(sycl::int4, out, 4);
  *in = {1.5f, 2.5f, -1.5f, -0.25f};
  q.single_task<class Vectors>([=] {
    out[0] = in->convert<int, sycl::rounding_mode::rte>();
    out[1] = in->convert<int, sycl::rounding_mode::rtn>();
    out[2] = sycl::int4(out[0].swizzle<3, 2, 1, 0>()) * 2;
    out[3] = sycl::select(sycl::int4(7), sycl::int4(9), *in > 0.0f);
  }).wait_and_throw();
  const int want[] = {2, 2, -2, 0, 1, 2, -2, -1, 0, -4, 4, 4, 9, 9, 7, 7};
  CHECK(!std::memcmp(out, want, sizeof want));
}

static void stream(sycl::queue &q) {
  std::string text = output_of([&] {
    q.submit([&](sycl::handler &h) {
      sycl::stream out(1024, 128, h);
      h.single_task<class Stream>([=] { out << "stream " << 42 << ' ' << 1.5f << ' ' << sycl::hex << 255 << sycl::endl; });
    }).wait_and_throw();
  });
  CHECK(text == "stream 42 1.5 ff\n");
}

static void print(sycl::queue &q) {
  std::string text = output_of([&] {
    q.single_task<class Printf>([=] { oneapi::experimental::printf("printf %d %.2f %lx\n", -7, 2.5f, 1ul << 36); }).wait_and_throw();
  });
  CHECK(text == "printf -7 2.50 1000000000\n");
}

// The assertion holds; what matters is that a kernel which contains one builds.
static void assertion(sycl::queue &q) {
  SHARED(int, v, 16);
  q.parallel_for<class Assert>(16, [=](sycl::id<1> i) { assert(v[i] == 0 && "zeroed"); v[i] = 1; }).wait_and_throw();
  CHECK(std::count(v, v + 16, 1) == 16);
}

static void images(sycl::queue &q) {
  need(q, sycl::aspect::ext_intel_legacy_image, "no images");
  std::vector<sycl::float4> a(8 * 4), b(8 * 4);
  for (int i = 0; i < 32; i++) a[i] = sycl::float4(i, 1, 2, 3);
  {
    auto order = sycl::image_channel_order::rgba;
    sycl::image<2> in(a.data(), order, sycl::image_channel_type::fp32, {8, 4});
    sycl::image<2> out(b.data(), order, sycl::image_channel_type::fp32, {8, 4});
    sycl::sampler sampler(sycl::coordinate_normalization_mode::unnormalized, sycl::addressing_mode::clamp_to_edge,
                          sycl::filtering_mode::nearest);
    q.submit([&](sycl::handler &h) {
      auto from = in.get_access<sycl::float4, sycl::access::mode::read>(h);
      auto to = out.get_access<sycl::float4, sycl::access::mode::write>(h);
      h.parallel_for<class Images>(sycl::range<2>(8, 4), [=](sycl::item<2> i) {
        sycl::int2 at(i[0], i[1]);
        to.write(at, from.read(at + sycl::int2(1, 0), sampler) + from.read(at));
      });
    });
  }
  for (int i = 0; i < 32; i++) CHECK(b[i].x() == 2 * i + (i % 8 < 7) && b[i].w() == 6);
}

// An in-order profiling queue, a host task between kernels, a barrier, and queries of a built kernel.
static void queues(sycl::queue &plain) {
  sycl::queue q(plain.get_context(), plain.get_device(),
                {sycl::property::queue::in_order(), sycl::property::queue::enable_profiling()});
  SHARED(int, v, 1);
  auto first = q.single_task<class First>([=] { *v = 3; });
  q.submit([&](sycl::handler &h) { h.host_task([=] { *v *= 5; }); });
  q.ext_oneapi_submit_barrier();
  q.single_task<class Last>([=] { *v += 1; }).wait_and_throw();
  CHECK(*v == 16);
  using namespace sycl::info;
  CHECK(first.get_profiling_info<event_profiling::command_start>() <=
        first.get_profiling_info<event_profiling::command_end>());
  auto id = sycl::get_kernel_id<First>();
  auto kernel = sycl::get_kernel_bundle<sycl::bundle_state::executable>(q.get_context(), {q.get_device()}, {id}).get_kernel(id);
  CHECK(kernel.get_info<kernel_device_specific::work_group_size>(q.get_device()) >= 1);
}

int main(int argc, char **argv) {
  const std::pair<const char *, void (*)(sycl::queue &)> checks[] = {
      {"buffers", buffers}, {"usm", usm}, {"local_memory", local_memory}, {"hierarchical", hierarchical},
      {"reductions", reductions}, {"sub_groups_8", sub_groups_of<8>}, {"sub_groups_16", sub_groups_of<16>},
      {"sub_groups_32", sub_groups_of<32>}, {"ballot", ballot}, {"work_groups", work_groups},
      {"work_group_products", work_group_products}, {"atomics", atomics},
      {"wide_and_float_atomics", wide_and_float_atomics}, {"spec_constants", spec_constants}, {"halves", halves},
      {"bfloat16", bfloat16}, {"doubles", doubles}, {"math", math}, {"cpp_library", cpp_library},
      {"vectors", vectors}, {"stream", stream}, {"printf", print}, {"assert", assertion},
      {"images", images}, {"queues", queues}};
  int passed = 0, failed = 0;
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  try {
    sycl::queue q([&](sycl::exception_list errors) {
      for (auto &error : errors) try { std::rethrow_exception(error); } catch (std::exception &e) {
        std::printf("FAIL asynchronous error: %s\n", e.what());
        failed++;
      }
    });
    std::printf("device: %s\n", q.get_device().get_info<sycl::info::device::name>().c_str());
    for (auto [name, run] : checks) {
      if (argc > 1 && std::find(argv + 1, argv + argc, std::string(name)) == argv + argc) continue;
      try {
        run(q);
        q.wait_and_throw();
        std::printf("ok   %s\n", name);
        passed++;
      } catch (Skip skip) {
        std::printf("skip %s: %s\n", name, skip.why);
      } catch (std::exception &e) {
        std::printf("FAIL %s: %s\n", name, e.what());
        failed++;
      }
    }
  } catch (std::exception &e) {
    std::printf("FAIL device: %s\n", e.what());
    failed++;
  }
  std::printf("%d passed, %d failed\n", passed, failed);
  return failed || !passed;
}
