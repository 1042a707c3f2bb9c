// What the scenarios share: checks, memory on the GPU, and calls of the model `lookup`.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <initializer_list>

#include "lookup.h"

#define CHECK(condition)                                                   \
  do {                                                                     \
    if (!(condition)) {                                                    \
      std::fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition); \
      std::abort();                                                        \
    }                                                                      \
  } while (0)
#define CUDA(call) CHECK((call) == cudaSuccess)

/// How far one of the stand-in's counters has moved.
class Counter {
 public:
  explicit Counter(const char* name) : name_(name), start_(standin_count(name)) {}
  long long operator()() const { return standin_count(name_) - start_; }

 private:
  const char* name_;
  long long start_;
};

template <typename T, size_t count>
struct OnGpu {
  OnGpu() { CUDA(cudaMalloc(reinterpret_cast<void**>(&data), bytes)); }
  OnGpu(std::initializer_list<T> values) : OnGpu() { set(values); }
  OnGpu(const OnGpu&) = delete;
  ~OnGpu() { CUDA(cudaFree(data)); }

  void set(std::initializer_list<T> values) {
    CUDA(cudaMemcpy(data, values.begin(), values.size() * sizeof(T), cudaMemcpyHostToDevice));
    CUDA(cudaDeviceSynchronize());
  }

  /// It waits for no stream but the default one.
  const T* get() {
    CUDA(cudaMemcpy(copy, data, bytes, cudaMemcpyDeviceToHost));
    return copy;
  }

  static constexpr size_t bytes = count * sizeof(T);
  T* data = nullptr;
  T copy[count];
};

struct Stream {
  Stream() { CUDA(cudaStreamCreateWithFlags(&id, cudaStreamNonBlocking)); }
  Stream(const Stream&) = delete;
  ~Stream() { CUDA(cudaStreamDestroy(id)); }
  cudaStream_t id = nullptr;
};

/// A handle, and a context that uses it.
struct Caller {
  explicit Caller(const hardtack_model* of = lookup_describe(), uint32_t flags = 0,
                  const hardtack_handle* sibling = nullptr, const void* weights = nullptr)
      : model(of) {
    const hardtack_handle_options options = {sizeof options, weights, sibling, flags};
    CHECK(model->create(&options, &context.handle, &result) == HARDTACK_OK);
  }
  Caller(const Caller&) = delete;
  ~Caller() { model->destroy(context.handle); }

  int invoke(const hardtack_tensor* inputs, hardtack_tensor* outputs) {
    return model->invoke(&context, inputs, outputs, &result);
  }
  int finish() { return model->finish(&context, &result); }
  bool said(const char* words) const { return std::strstr(result.message, words) != nullptr; }

  int look_up(int64_t* ids, int64_t count, float* y) {
    const hardtack_tensor input = {ids, count * sizeof *ids, 1, {count}};
    hardtack_tensor output = {y, count * sizeof *y};
    return invoke(&input, &output);
  }

  const hardtack_model* model;
  hardtack_context context = {sizeof context};
  hardtack_result result = {sizeof result};
};

/// `lookup` sums the rows of a table whose row i is 3i, 3i + 1, 3i + 2.
inline bool are_sums_of(const float* y, std::initializer_list<int64_t> ids) {
  for (const int64_t id : ids) {
    if (*y++ != static_cast<float>(9 * id + 3)) return false;
  }
  return true;
}
