// What a kernel may use without including anything.
#pragma once

#include <string.h>

#include "standin.h"

static const uint3& threadIdx = standin::place.thread;
static const uint3& blockIdx = standin::place.block;
static const dim3& blockDim = standin::place.threads;
static const dim3& gridDim = standin::place.blocks;
static const int warpSize = 32;

#define STANDIN_LINE int line = __builtin_LINE()

inline void __syncthreads(STANDIN_LINE) { standin::meet_block(false, line); }
inline int __syncthreads_count(int vote, STANDIN_LINE) { return standin::meet_block(vote, line); }
inline int __syncthreads_or(int vote, STANDIN_LINE) { return standin::meet_block(vote, line) > 0; }
inline int __syncthreads_and(int vote, STANDIN_LINE) { return !standin::meet_block(!vote, line); }
inline void __syncwarp(unsigned mask = ~0U, STANDIN_LINE) { standin::meet_warp(mask, line); }
inline void __threadfence() {}

inline unsigned __ballot_sync(unsigned mask, int vote, STANDIN_LINE) {
  return standin::ballot(mask, vote, line);
}
inline int __any_sync(unsigned mask, int vote, STANDIN_LINE) {
  return standin::ballot(mask, vote, line) != 0;
}
inline int __all_sync(unsigned mask, int vote, STANDIN_LINE) {
  return standin::ballot(mask, !vote, line) == 0;
}

namespace standin {

template <typename To, typename From>
To same_bits(From from) {
  return __builtin_bit_cast(To, from);
}

inline int lane() { return place.thread.x % 32; }

// `source` counts from the start of this lane's group of `width`. Beyond it, a lane keeps its own.
template <typename Bits, typename T>
T shuffled(unsigned mask, T value, int source, int width, int line) {
  const int from = source < 0 || source >= width ? lane() : lane() / width * width + source;
  return same_bits<T>(static_cast<Bits>(shuffle(mask, same_bits<Bits>(value), from, line)));
}

// Threads take turns, so nothing comes between the load and the store.
template <typename T, typename Change>
__attribute__((no_sanitize("address"))) T atomically(T* address, Change change) {
  check_atomic(address, sizeof(T));
  const T old = *address;
  *address = change(old);
  return old;
}

}  // namespace standin

// Overloads, as in CUDA, so that what is ambiguous there is ambiguous here.
#define STANDIN_SHUFFLES(T, Bits)                                                                \
  inline T __shfl_sync(unsigned mask, T value, int source, int width = 32, STANDIN_LINE) {       \
    return standin::shuffled<Bits>(mask, value, source & (width - 1), width, line);              \
  }                                                                                              \
  inline T __shfl_up_sync(unsigned mask, T value, unsigned by, int width = 32, STANDIN_LINE) {   \
    return standin::shuffled<Bits>(mask, value, standin::lane() % width - by, width, line);      \
  }                                                                                              \
  inline T __shfl_down_sync(unsigned mask, T value, unsigned by, int width = 32, STANDIN_LINE) { \
    return standin::shuffled<Bits>(mask, value, standin::lane() % width + by, width, line);      \
  }                                                                                              \
  inline T __shfl_xor_sync(unsigned mask, T value, int flip, int width = 32, STANDIN_LINE) {     \
    return standin::shuffled<Bits>(mask, value, standin::lane() % width ^ flip, width, line);    \
  }

STANDIN_SHUFFLES(int, uint32_t)
STANDIN_SHUFFLES(unsigned, uint32_t)
STANDIN_SHUFFLES(float, uint32_t)
STANDIN_SHUFFLES(long, uint64_t)
STANDIN_SHUFFLES(unsigned long, uint64_t)
STANDIN_SHUFFLES(long long, uint64_t)
STANDIN_SHUFFLES(unsigned long long, uint64_t)
STANDIN_SHUFFLES(double, uint64_t)

#define STANDIN_ATOMIC(name, T, formula)                                                   \
  inline T name(T* address, T value) {                                                     \
    return standin::atomically(address,                                                    \
                               [=](T old) { return (void)old, static_cast<T>(formula); }); \
  }

// None for floats: their sums would depend on the order of the threads.
#define STANDIN_ATOMICS(T)                                                                     \
  STANDIN_ATOMIC(atomicAdd, T, 0ULL + old + value)                                             \
  STANDIN_ATOMIC(atomicExch, T, value)                                                         \
  STANDIN_ATOMIC(atomicMin, T, value < old ? value : old)                                      \
  STANDIN_ATOMIC(atomicMax, T, value > old ? value : old)                                      \
  STANDIN_ATOMIC(atomicOr, T, old | value)                                                     \
  inline T atomicCAS(T* address, T expected, T value) {                                        \
    return standin::atomically(address, [=](T old) { return old == expected ? value : old; }); \
  }

STANDIN_ATOMICS(int)
STANDIN_ATOMICS(unsigned)
STANDIN_ATOMICS(unsigned long long)

template <typename T>
T __ldg(const T* address) {
  return *address;
}

inline unsigned __float_as_uint(float x) { return standin::same_bits<unsigned>(x); }
inline int __float_as_int(float x) { return standin::same_bits<int>(x); }
inline float __uint_as_float(unsigned x) { return standin::same_bits<float>(x); }
inline float __int_as_float(int x) { return standin::same_bits<float>(x); }
inline long long __double_as_longlong(double x) { return standin::same_bits<long long>(x); }
inline double __longlong_as_double(long long x) { return standin::same_bits<double>(x); }

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __clz(int x) { return x ? __builtin_clz(x) : 32; }
inline int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
inline unsigned __umulhi(unsigned a, unsigned b) { return uint64_t{a} * b >> 32; }
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
  return static_cast<unsigned __int128>(a) * b >> 64;
}

inline float __fadd_rn(float a, float b) { return a + b; }
inline float __fsub_rn(float a, float b) { return a - b; }
inline float __fmul_rn(float a, float b) { return a * b; }
inline float __fdiv_rn(float a, float b) { return a / b; }
inline float __fmaf_rn(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
inline float __fsqrt_rn(float x) { return __builtin_sqrtf(x); }
inline double __dsqrt_rn(double x) { return __builtin_sqrt(x); }

// <math.h> would bring much of the C++ library with it.
#define STANDIN_UNARY(name)     \
  double name(double) noexcept; \
  float name##f(float) noexcept;
#define STANDIN_BINARY(name)            \
  double name(double, double) noexcept; \
  float name##f(float, float) noexcept;

extern "C" {
STANDIN_UNARY(sqrt)
STANDIN_UNARY(fabs)
STANDIN_UNARY(floor)
STANDIN_UNARY(ceil)
STANDIN_UNARY(trunc)
STANDIN_UNARY(rint)
STANDIN_UNARY(exp)
STANDIN_UNARY(exp2)
STANDIN_BINARY(fmin)
STANDIN_BINARY(fmax)
STANDIN_BINARY(fmod)
STANDIN_BINARY(copysign)
double fma(double, double, double) noexcept;
float fmaf(float, float, float) noexcept;
}
