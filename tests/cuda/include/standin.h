// What translated code and the stand-in's headers ask of its machine.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "vector_types.h"

#pragma GCC visibility push(default)
namespace standin {

struct Place {
  uint3 thread, block;
  dim3 threads, blocks;
};

/// Of the thread that is running.
extern Place place;

struct Kernel {
  void (*function)();
  void (*call)(void (*function)(), void** arguments);
  const char* name;
  int most_threads;
  int capability;
  size_t parameter_bytes[16];  // Ends with 0.
};

void enrol(const Kernel& kernel);

// Two models in one program may each have their own type of one name.
namespace {
template <typename... Parameters>
struct Caller {
  template <typename, size_t... I>
  struct Indexed {
    __attribute__((no_sanitize("address"))) static void call(void (*function)(), void** arguments) {
      reinterpret_cast<void (*)(Parameters...)>(function)(
          *static_cast<Parameters*>(arguments[I])...);
    }
  };
};
}  // namespace

#ifdef __clang__
template <typename... Parameters>
static int enrol(void (*function)(Parameters...), const char* name, int capability,
                 int most_threads = 1024, int /*least_blocks*/ = 0) {
  using Call =
      __make_integer_seq<Caller<Parameters...>::template Indexed, size_t, sizeof...(Parameters)>;
  enrol({reinterpret_cast<void (*)()>(function),
         Call::call,
         name,
         most_threads,
         capability,
         {sizeof(Parameters)...}});
  return 0;
}
#endif

/// Follows the declaration of a __shared__ variable.
void share(const volatile void* variable, size_t bytes);

// `line` tells one call from another: threads must meet at the same.

void meet_block(int line);
void meet_warp(unsigned mask, int line);
uint64_t shuffle(unsigned mask, uint64_t bits, int source_lane, int line);

float widen(uint16_t half);
uint16_t narrow(double value);

/// The part of a matrix that one lane holds.
struct Fragment {
  void* elements;
  int element_bytes;
  int rows, columns;
};

void load(Fragment to, const void* from, unsigned stride, bool by_rows, int line);
void store(void* to, Fragment from, unsigned stride, bool by_rows, int line);
void multiply_add(Fragment d, Fragment a, Fragment b, Fragment c, int line);

}  // namespace standin
#pragma GCC visibility pop
