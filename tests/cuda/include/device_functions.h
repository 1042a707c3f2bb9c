// What a kernel may use without including anything.
#pragma once

#include <string.h>

#include "standin.h"

static const uint3& threadIdx = standin::place.thread;
static const uint3& blockIdx = standin::place.block;
static const dim3& blockDim = standin::place.threads;
static const dim3& gridDim = standin::place.blocks;

#define STANDIN_LINE int line = __builtin_LINE()

inline void __syncthreads(STANDIN_LINE) { standin::meet_block(line); }
inline void __syncwarp(unsigned mask = ~0U, STANDIN_LINE) { standin::meet_warp(mask, line); }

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

}  // namespace standin

// Overloads, as in CUDA, so that what is ambiguous there is ambiguous here.
#define STANDIN_SHUFFLES(T, Bits)                                                              \
  inline T __shfl_sync(unsigned mask, T value, int source, int width = 32, STANDIN_LINE) {     \
    return standin::shuffled<Bits>(mask, value, source & (width - 1), width, line);            \
  }                                                                                            \
  inline T __shfl_up_sync(unsigned mask, T value, unsigned by, int width = 32, STANDIN_LINE) { \
    return standin::shuffled<Bits>(mask, value, standin::lane() % width - by, width, line);    \
  }                                                                                            \
  inline T __shfl_xor_sync(unsigned mask, T value, int flip, int width = 32, STANDIN_LINE) {   \
    return standin::shuffled<Bits>(mask, value, standin::lane() % width ^ flip, width, line);  \
  }

STANDIN_SHUFFLES(int, uint32_t)
STANDIN_SHUFFLES(unsigned, uint32_t)
STANDIN_SHUFFLES(float, uint32_t)
STANDIN_SHUFFLES(long, uint64_t)
STANDIN_SHUFFLES(unsigned long, uint64_t)
STANDIN_SHUFFLES(long long, uint64_t)
STANDIN_SHUFFLES(unsigned long long, uint64_t)
STANDIN_SHUFFLES(double, uint64_t)

template <typename T>
T __ldg(const T* address) {
  return *address;
}

inline unsigned __float_as_uint(float x) { return standin::same_bits<unsigned>(x); }
inline float __uint_as_float(unsigned x) { return standin::same_bits<float>(x); }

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
