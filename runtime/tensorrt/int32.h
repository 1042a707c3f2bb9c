/* TensorRT 8 has no int64: its parser makes every such tensor int32. A model's are converted on
 * their way in and out. */
#ifndef HT_TENSORRT_INT32_H
#define HT_TENSORRT_INT32_H

#include <cuda_runtime.h>
#include <stdint.h>

namespace ht_tensorrt {

constexpr int conversion_threads = 256;

struct Conversion {
  int32_t* narrow;
  int64_t* wide;
  int64_t count;
  bool widens;
};

/* What does not fit saturates, as the parser's constants do. */
static __global__ void __launch_bounds__(conversion_threads) convert_kernel(const Conversion args) {
  const int64_t i = int64_t{blockIdx.x} * conversion_threads + threadIdx.x;
  if (i >= args.count) return;
  if (args.widens) {
    args.wide[i] = args.narrow[i];
  } else {
    const int64_t value = args.wide[i];
    args.narrow[i] = value < INT32_MIN   ? INT32_MIN
                     : value > INT32_MAX ? INT32_MAX
                                         : static_cast<int32_t>(value);
  }
}

static cudaError_t convert(Conversion conversion, cudaStream_t stream) {
  if (conversion.count == 0) return cudaSuccess;
  const dim3 grid(static_cast<unsigned>((conversion.count - 1) / conversion_threads + 1));
  void* arguments[] = {&conversion};
  return cudaLaunchKernel<void(Conversion)>(convert_kernel, grid, dim3(conversion_threads),
                                            arguments, 0, stream);
}

}  // namespace ht_tensorrt

#endif
