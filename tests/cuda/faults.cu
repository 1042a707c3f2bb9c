// Programs that the stand-in must pass, and faults that it must find. The argument names one.
#include <mma.h>
#include <stdio.h>
#include <stdlib.h>

using namespace nvcuda;

static const char* chosen;
static bool is(const char* name) { return strcmp(chosen, name) == 0; }

#define EXPECT(truth) ((truth) ? (void)0 : (fprintf(stderr, "wrong: %s\n", #truth), exit(1)))

enum { kThreads = 64, kBlocks = 4, kCount = kThreads * kBlocks };
enum Fault { kNone, kNoBarrier, kEarlyReuse, kSkippedBarrier, kSkippedShuffle, kUnset, kBeyond };

struct Args {
  float* data;
  int fault;
};

// Replaces each element by its mirror image in the block, plus the sum of those in its warp.
static __global__ void __launch_bounds__(kThreads) mirror(const Args args) {
  __shared__ float tile[kThreads], spare[1];
  float* mine = args.data + blockIdx.x * blockDim.x + threadIdx.x;
  tile[threadIdx.x + (args.fault == kBeyond)] = *mine;
  if (args.fault == kSkippedBarrier && threadIdx.x == 5) return;
  if (args.fault != kNoBarrier) __syncthreads();
  const float value = args.fault == kUnset ? spare[0] : tile[kThreads - 1 - threadIdx.x];
  if (args.fault == kEarlyReuse) tile[threadIdx.x] = 0;
  if (args.fault == kSkippedShuffle && threadIdx.x == 5) return;
  float sum = value;
  for (int flip = 16; flip > 0; flip /= 2) sum += __shfl_xor_sync(~0U, sum, flip);
  *mine = value + sum;
}

static __global__ void copy_vector(const Args args) {
  *reinterpret_cast<float4*>(args.data) = *reinterpret_cast<float4*>(args.data + 4 + args.fault);
}

// Multiplies a matrix by its transpose.
static __global__ void square(float* data, int offset, unsigned stride) {
  __shared__ __align__(32) __half tile[512];
  for (int i = threadIdx.x; i < 256; i += 32) tile[i] = __float2half_rn(data[i]);
  __syncwarp();
  wmma::fragment<wmma::matrix_a, 16, 16, 16, __half, wmma::row_major> a;
  wmma::fragment<wmma::matrix_b, 16, 16, 16, __half, wmma::col_major> b;
  wmma::fragment<wmma::accumulator, 16, 16, 16, float> sums;
  wmma::fill_fragment(sums, 0.0F);
  wmma::load_matrix_sync(a, tile + offset, stride);
  wmma::load_matrix_sync(b, tile, 16);
  wmma::mma_sync(sums, a, b, sums);
  wmma::store_matrix_sync(data, sums, 16, wmma::mem_row_major);
}

static float* device;
static float* host;
static cudaStream_t stream;

static void launch(void (*kernel)(Args), unsigned blocks, unsigned threads, Args args) {
  void* arguments[] = {&args};
  EXPECT(!cudaLaunchKernel((const void*)kernel, blocks, threads, arguments, 0, stream));
}

static void download() {
  EXPECT(!cudaMemcpyAsync(host, device, kCount * sizeof(float), cudaMemcpyDeviceToHost, stream));
  if (!is("no_wait")) EXPECT(!cudaStreamSynchronize(stream));
}

static void try_mirror() {
  const Fault fault = is("no_barrier")        ? kNoBarrier
                      : is("early_reuse")     ? kEarlyReuse
                      : is("skipped_barrier") ? kSkippedBarrier
                      : is("skipped_shuffle") ? kSkippedShuffle
                      : is("unset_shared")    ? kUnset
                      : is("beyond_shared")   ? kBeyond
                                              : kNone;
  launch(mirror, is("empty_grid") ? 0 : kBlocks, kThreads + is("large_block"),
         {is("host_pointer") ? host : device + is("beyond_device"), fault});
  download();
  for (int i = 0; i < kCount; ++i) {
    const int image = i ^ (kThreads - 1);
    const int sum_of_warp = image / 32 * 32 * 32 + 31 * 16;
    EXPECT(host[i] == image + sum_of_warp);
  }
}

static void try_square() {
  int offset = is("matrix_alignment") ? 8 : 0;
  unsigned stride = is("matrix_stride") ? 20 : 16;
  void* arguments[] = {&device, &offset, &stride};
  EXPECT(!cudaLaunchKernel((const void*)square, 1, 32, arguments, 0, stream));
  download();
  for (int i = 0; i < 256; ++i) {
    int sum = 0;
    for (int k = 0; k < 16; ++k) sum += (i / 16 * 16 + k) * (i % 16 * 16 + k);
    EXPECT(host[i] == sum);
  }
}

static void try_graph() {
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  void* more;
  EXPECT(!cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
  launch(copy_vector, 1, 1, {device, is("graph_vector_alignment")});
  if (is("graph_allocates")) EXPECT(cudaMalloc(&more, 4) == cudaErrorStreamCaptureUnsupported);
  if (is("graph_waits")) EXPECT(cudaStreamSynchronize(stream) == cudaErrorStreamCaptureUnsupported);
  EXPECT(!cudaStreamEndCapture(stream, &graph));
  EXPECT(!cudaGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
  EXPECT(!cudaGraphDestroy(graph));
  download();
  EXPECT(host[0] == 0);
  EXPECT(!cudaGraphLaunch(executable, stream));
  EXPECT(!cudaGraphExecDestroy(executable));
  download();
  EXPECT(host[0] == 4 && standin_count("graph_launches") == 1 && standin_count("waits") == 2);
}

int main(int, char** arguments) {
  float values[kCount];
  chosen = arguments[1];
  host = values;
  for (int i = 0; i < kCount; ++i) host[i] = i;
  if (const cudaError_t error = cudaMalloc(&device, sizeof values)) {
    fprintf(stderr, "%s\n", cudaGetErrorName(error));
    return 1;
  }
  EXPECT(!cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  EXPECT(!cudaMemcpyAsync(device, host, sizeof values, cudaMemcpyHostToDevice,
                          is("other_stream") ? nullptr : stream));
  if (is("device_pointer")) device[0] = 1;
  if (strstr(chosen, "matrix")) {
    try_square();
  } else if (strstr(chosen, "graph")) {
    try_graph();
  } else {
    try_mirror();
  }
  EXPECT(!cudaStreamDestroy(stream));
  if (!is("leak")) EXPECT(!cudaFree(device));
}
