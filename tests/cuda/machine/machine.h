// What the parts of the stand-in's machine share.
#pragma once

#include <cuda_runtime_api.h>
#include <standin.h>

#include <functional>
#include <mutex>

// The machine is not instrumented itself, and serves programs with or without ASan.
extern "C" {
#define STANDIN_WEAK __attribute__((weak, visibility("default")))
STANDIN_WEAK void __asan_poison_memory_region(const volatile void*, size_t);
STANDIN_WEAK void __sanitizer_print_stack_trace();
STANDIN_WEAK void __sanitizer_start_switch_fiber(void**, const void*, size_t);
STANDIN_WEAK void __sanitizer_finish_switch_fiber(void*, const void**, size_t*);
STANDIN_WEAK void __asan_loadN(const void*, size_t);
STANDIN_WEAK void __asan_storeN(const void*, size_t);
}

#define STANDIN_THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

namespace standin {

inline bool sanitized() { return __asan_poison_memory_region != nullptr; }

/// All ones is a NaN in every type of float, and -1 as an index.
constexpr int kGarbage = 0xff;

struct Range {
  const char* begin = nullptr;
  size_t bytes = 0;

  bool holds(const void* address) const {
    return reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(begin) < bytes;
  }
};

// device.cc

/// Ends the program, for what a GPU would not forgive, or would forgive only sometimes.
[[noreturn]] __attribute__((format(printf, 1, 2))) void fail(const char* format, ...);

/// The number in the environment variable CUDA_STANDIN_`name`.
long long setting(const char* name, long long otherwise);

struct Counts {
  long long waits, allocations, launches, kernels, captures, graph_launches, uploads,
      uploaded_bytes, downloads, live;
};
extern Counts counts;

int current_device();
int capability();
void set_default_capability(int capability);

/// Runs the body of an API call, alone and only if there is a device, and notes its error.
cudaError_t api(const std::function<cudaError_t()>& body);

// memory.cc

extern Range device_addresses;
bool is_pinned_or_managed(const void* address);

/// Device memory is mapped only while queued work runs.
void open_device_memory(bool open);

// streams.cc

using Work = std::function<void()>;
cudaError_t enqueue(cudaStream_t stream, Work work);
cudaError_t wait_for(cudaStream_t stream);
cudaError_t wait_for_device();
bool is_capturing(cudaStream_t stream);

/// For calls that a capture in progress forbids. Such a call also spoils the capture.
cudaError_t check_no_capture();

// threads.cc

constexpr int kLanes = 32;
constexpr int kMostThreads = 1024;

/// The kernel that this thread of the host is running, if any.
extern STANDIN_THREAD_LOCAL const Kernel* running;
extern Range thread_stacks;

void run_grid(const Kernel& kernel, unsigned blocks, unsigned threads, void** arguments);

/// Waits for all lanes of this warp. The last to come calls `together` with what each brought.
void gather_warp(unsigned mask, int line, void* brought, void (*together)(void* const* brought));

// accesses.cc

void begin_kernel(const Kernel& kernel);
void begin_block();
void order_block();
void order_warp();
void check_read(const void* address, size_t bytes);
void check_write(const void* address, size_t bytes);

}  // namespace standin
