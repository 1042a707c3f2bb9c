// The device itself: its settings, faults, errors and counters.
#include <unistd.h>

#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <utility>

#include "machine.h"

namespace standin {
namespace {

constexpr std::pair<const char*, long long Counts::*> kCounters[] = {
    {"waits", &Counts::waits},         {"allocations", &Counts::allocations},
    {"launches", &Counts::launches},   {"kernels", &Counts::kernels},
    {"captures", &Counts::captures},   {"graph_launches", &Counts::graph_launches},
    {"uploads", &Counts::uploads},     {"uploaded_bytes", &Counts::uploaded_bytes},
    {"downloads", &Counts::downloads}, {"live", &Counts::live}};

std::mutex turn;
int default_capability = 87;
thread_local int chosen_device = 0;
thread_local cudaError_t last_error = cudaSuccess;

int device_count() { return setting("DEVICES", 1); }
bool exists(int device) { return device >= 0 && device < device_count(); }
int runtime_version() { return setting("RUNTIME", CUDART_VERSION); }
int driver_version() { return setting("DRIVER", runtime_version()); }

void at_exit(int status, void*) {
  if (const char* path = std::getenv("CUDA_STANDIN_REPORT")) {
    FILE* file = std::fopen(path, "w");
    if (!file) fail("cannot write %s", path);
    for (const auto& [name, count] : kCounters)
      std::fprintf(file, "%s %lld\n", name, counts.*count);
    std::fclose(file);
  }
  if (status == 0 && sanitized() && counts.live != 0) {
    fail("%lld allocations, streams, events or graphs were leaked", counts.live);
  }
}

__attribute__((constructor)) void watch_exit() { on_exit(at_exit, nullptr); }

}  // namespace

Counts counts;

void fail(const char* format, ...) {
  std::fputs("CUDA stand-in: ", stderr);
  va_list arguments;
  va_start(arguments, format);
  std::vfprintf(stderr, format, arguments);
  va_end(arguments);
  if (running) {
    std::fprintf(stderr, " (kernel %s, block %u, thread %u)", running->name, place.block.x,
                 place.thread.x);
  }
  std::fputs("\n", stderr);
  if (sanitized()) __sanitizer_print_stack_trace();
  std::abort();
}

long long setting(const char* name, long long otherwise) {
  const char* text = std::getenv((std::string("CUDA_STANDIN_") + name).c_str());
  return text && *text ? std::atoll(text) : otherwise;
}

int current_device() { return chosen_device; }
int capability() { return setting("CAPABILITY", default_capability); }
void set_default_capability(int capability) { default_capability = capability; }

cudaError_t api(const std::function<cudaError_t()>& body) {
  if (running) fail("a kernel called the runtime API");
  const std::lock_guard<std::mutex> lock(turn);
  const cudaError_t error = driver_version() < runtime_version() ? cudaErrorInsufficientDriver
                            : device_count() == 0                ? cudaErrorNoDevice
                                                                 : body();
  if (error != cudaSuccess) last_error = error;
  return error;
}

}  // namespace standin

using namespace standin;

long long standin_count(const char* name) {
  for (const auto& [known, count] : kCounters) {
    if (std::strcmp(name, known) == 0) return counts.*count;
  }
  fail("nothing counts '%s'", name);
}

cudaError_t cudaGetLastError() { return std::exchange(last_error, cudaSuccess); }

const char* cudaGetErrorName(cudaError_t error) {
#define NAME(name, number, text) \
  case name: return #name;
  switch (error) { STANDIN_ERRORS(NAME) }
  return "unrecognized error code";
}

const char* cudaGetErrorString(cudaError_t error) {
#define TEXT(name, number, text) \
  case name: return text;
  switch (error) { STANDIN_ERRORS(TEXT) }
  return "unrecognized error code";
}

cudaError_t cudaDriverGetVersion(int* version) {
  *version = driver_version();
  return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int* count) {
  return api([&] {
    *count = device_count();
    return cudaSuccess;
  });
}

cudaError_t cudaGetDevice(int* device) {
  return api([&] {
    *device = chosen_device;
    return cudaSuccess;
  });
}

cudaError_t cudaSetDevice(int device) {
  return api([&] {
    if (!exists(device)) return cudaErrorInvalidDevice;
    chosen_device = device;
    return cudaSuccess;
  });
}
