// Uses models for a GPU as docs/cuda-interface.md says. The argument names the scenario.
#include <pthread.h>

#include "cache.h"
#include "caller.h"
#include "noise.h"
#include "nonzero.h"

namespace {

using Ids = OnGpu<int64_t, 2>;
using Sums = OnGpu<float, 2>;
using Workspace = OnGpu<char, LOOKUP_WORKSPACE_BYTES>;

void host_memory() {
  Caller caller;
  alignas(HARDTACK_ALIGNMENT) static char workspace[LOOKUP_WORKSPACE_BYTES];
  int64_t ids[40] = {7, 0, 9};
  float y[40];
  CHECK(caller.look_up(ids, 1, y) == HARDTACK_OK && are_sums_of(y, {7}));
  CHECK(caller.look_up(ids, 40, y) == HARDTACK_OK && are_sums_of(y, {7, 0, 9, 0}));
  CHECK(caller.look_up(nullptr, 0, nullptr) == HARDTACK_OK);

  caller.context.workspace = workspace;
  caller.context.workspace_bytes = sizeof workspace;
  CHECK(caller.look_up(ids + 2, 1, y) == HARDTACK_OK && are_sums_of(y, {9}));
  const Counter allocations("allocations"), uploaded("uploaded_bytes");
  CHECK(caller.look_up(ids, 2, y) == HARDTACK_OK && are_sums_of(y, {7, 0}));
  CHECK(allocations() == 0 && uploaded() == 2 * sizeof *ids);
  CUDA(cudaGetLastError());
}

void pinned_and_managed_memory() {
  Caller caller;
  Sums y;
  int64_t* ids = nullptr;
  CUDA(cudaMallocHost(reinterpret_cast<void**>(&ids), sizeof *ids));
  *ids = 4;
  CHECK(caller.look_up(ids, 1, y.data) == HARDTACK_OK);
  *ids = 5;  // The run is done with it.
  CHECK(are_sums_of(y.get(), {4}));
  CUDA(cudaFreeHost(ids));

  CUDA(cudaMallocManaged(reinterpret_cast<void**>(&ids), sizeof *ids, cudaMemAttachGlobal));
  *ids = 6;
  const Counter uploads("uploads"), waits("waits");
  CHECK(caller.look_up(ids, 1, y.data) == HARDTACK_OK && uploads() == 0 && waits() == 0);
  CHECK(are_sums_of(y.get(), {6}));
  CUDA(cudaFree(ids));
}

void device_memory_needs_no_waits() {
  Caller caller;
  Stream stream;
  Ids ids = {3, 8};
  Sums y;
  Workspace workspace;
  caller.context.stream = stream.id;
  caller.context.workspace = workspace.data;
  caller.context.workspace_bytes = workspace.bytes;
  const Counter waits("waits"), allocations("allocations"), kernels("kernels");
  for (int i = 0; i < 3; ++i) CHECK(caller.look_up(ids.data, 2, y.data) == HARDTACK_OK);
  CHECK(waits() == 0 && allocations() == 0 && kernels() == 0);
  CHECK(caller.finish() == HARDTACK_OK && are_sums_of(y.get(), {3, 8}));
}

void replay() {
  Caller caller, plain(lookup_describe(), HARDTACK_NO_REPLAY);
  Ids ids, others = {9, 9};
  Sums y;
  const Counter captures("captures"), replays("graph_launches");
  for (int64_t i = 0; i < 5; ++i) {
    ids.set({i, i + 1});
    const Counter launches("launches");
    CHECK(caller.look_up(ids.data, 2, y.data) == HARDTACK_OK && are_sums_of(y.get(), {i, i + 1}));
    CHECK((launches() == 0) == (i >= 2));
    CHECK(plain.look_up(ids.data, 2, y.data) == HARDTACK_OK);
  }
  CHECK(captures() == 1 && replays() == 4);

  CHECK(caller.look_up(others.data, 2, y.data) == HARDTACK_OK && are_sums_of(y.get(), {9, 9}));
  CHECK(caller.look_up(ids.data, 1, y.data) == HARDTACK_OK && are_sums_of(y.get(), {4, 9}));
}

void few_graphs_are_kept() {
  Caller caller;
  int64_t ids[40] = {1};
  float y[40];
  CHECK(caller.look_up(ids, 40, y) == HARDTACK_OK);
  const Counter live("live"), captures("captures");
  for (int run = 2; run < 42; ++run)
    CHECK(caller.look_up(ids, run / 2, y) == HARDTACK_OK && are_sums_of(y, {1}));
  CHECK(captures() == 20 && live() == 16);
}

void replay_takes_a_new_seed() {
  Caller caller(noise_describe());
  const float x[4] = {};
  float y[4][4];
  const Counter replays("graph_launches");
  for (int run = 0; run < 4; ++run) {
    const hardtack_tensor input = {const_cast<float*>(x), sizeof x, 1, {4}};
    hardtack_tensor output = {y[run], sizeof *y};
    caller.context.seed = run % 3;
    CHECK(caller.invoke(&input, &output) == HARDTACK_OK);
  }
  CHECK(replays() == 3 && y[1][0] != y[2][0] && std::memcmp(y[0], y[3], sizeof *y) == 0);
  CHECK(noise_run(caller.context.handle, nullptr, nullptr, x, y[1]) == HARDTACK_OK);
  CHECK(std::memcmp(y[0], y[1], sizeof *y) == 0);
}

void capture_by_the_caller() {
  Caller caller, waiting(nonzero_describe());
  Stream stream;
  Ids ids = {1, 2};
  Sums y;
  Workspace workspace;
  int64_t on_host[2] = {};
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  caller.context.stream = waiting.context.stream = stream.id;
  CHECK(caller.look_up(ids.data, 2, y.data) == HARDTACK_OK);

  CUDA(cudaStreamBeginCapture(stream.id, cudaStreamCaptureModeGlobal));
  CHECK(caller.look_up(ids.data, 2, y.data) == HARDTACK_BAD_ARGUMENT && caller.said("workspace"));
  caller.context.workspace = workspace.data;
  caller.context.workspace_bytes = workspace.bytes;
  CHECK(caller.look_up(on_host, 2, y.data) == HARDTACK_BAD_ARGUMENT);
  CHECK(caller.finish() == HARDTACK_BAD_ARGUMENT);
  CHECK(waiting.look_up(ids.data, 2, nullptr) == HARDTACK_BAD_ARGUMENT && waiting.said("waits"));
  for (int i = 0; i < 3; ++i) CHECK(caller.look_up(ids.data, 2, y.data) == HARDTACK_OK);
  CUDA(cudaStreamEndCapture(stream.id, &graph));

  CUDA(cudaGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
  ids.set({5, 6});
  CUDA(cudaGraphLaunch(executable, stream.id));
  CHECK(caller.finish() == HARDTACK_OK && are_sums_of(y.get(), {5, 6}));
  CUDA(cudaGraphExecDestroy(executable));
  CUDA(cudaGraphDestroy(graph));
}

/// The stand-in runs nothing that a wait does not depend on.
void streams_take_turns() {
  Caller caller;
  Stream first, second;
  Ids ids = {1, 2}, others = {3, 4};
  Sums y, z;
  caller.context.stream = first.id;
  CHECK(caller.look_up(ids.data, 2, y.data) == HARDTACK_OK);
  caller.context.stream = second.id;
  CHECK(caller.look_up(others.data, 2, z.data) == HARDTACK_OK);
  CUDA(cudaStreamSynchronize(second.id));
  CHECK(are_sums_of(y.get(), {1, 2}) && are_sums_of(z.get(), {3, 4}));
}

void bad_data() {
  Caller caller;
  Ids ids = {1, 10};
  Sums y;
  for (int run = 0; run < 3; ++run) {
    CHECK(caller.look_up(ids.data, 2, y.data) == HARDTACK_OK);
    CHECK(caller.finish() == HARDTACK_BAD_DATA && caller.said("Gather"));
    CHECK(caller.finish() == HARDTACK_OK);
  }
  int64_t id = -11;
  float sum = 0;
  CHECK(caller.look_up(&id, 1, &sum) == HARDTACK_BAD_DATA);
  id = 2;
  CHECK(caller.look_up(&id, 1, &sum) == HARDTACK_OK && are_sums_of(&sum, {2}));
}

void bad_arguments() {
  Caller caller, other(noise_describe());
  Workspace workspace;
  int64_t ids[65] = {};
  float y[65];
  const hardtack_context good = caller.context;
  const auto refuses = [&](int status) {
    const bool is_refused = caller.look_up(ids, 40, y) == status;
    caller.context = good;
    return is_refused;
  };
  const Counter launches("launches");
  CHECK(caller.look_up(ids, 65, y) == HARDTACK_BAD_SHAPE);
  CHECK(caller.look_up(ids, 1, nullptr) == HARDTACK_BAD_ARGUMENT);
  caller.context.handle = nullptr;
  CHECK(caller.finish() == HARDTACK_BAD_ARGUMENT && refuses(HARDTACK_BAD_ARGUMENT));
  caller.context.handle = other.context.handle;
  CHECK(refuses(HARDTACK_BAD_ARGUMENT));
  caller.context.size = offsetof(hardtack_context, handle);
  CHECK(refuses(HARDTACK_BAD_ARGUMENT));
  caller.context.weights = caller.model->weights;
  CHECK(refuses(HARDTACK_BAD_ARGUMENT));
  caller.context.workspace = workspace.data;
  CHECK(refuses(HARDTACK_WORKSPACE_TOO_SMALL) && caller.result.workspace_bytes > 0);
  caller.context.workspace = workspace.data + 8;
  caller.context.workspace_bytes = workspace.bytes;
  CHECK(refuses(HARDTACK_BAD_ARGUMENT) && launches() == 0);

  hardtack_handle* handle = nullptr;
  hardtack_handle_options options = {};
  CHECK(lookup_create(&options, &handle, nullptr) == HARDTACK_BAD_ARGUMENT);
  options = {sizeof options, nullptr, other.context.handle};
  CHECK(lookup_create(&options, &handle, nullptr) == HARDTACK_BAD_ARGUMENT && handle == nullptr);
  CHECK(lookup_create(nullptr, nullptr, nullptr) == HARDTACK_BAD_ARGUMENT);
  lookup_destroy(nullptr);
}

void weights() {
  int64_t id = 5;
  float y = 0;
  Caller* first = new Caller;
  const Counter uploads("uploads");
  Caller sibling(lookup_describe(), 0, first->context.handle);
  CHECK(uploads() == 0);
  delete first;
  CHECK(sibling.look_up(&id, 1, &y) == HARDTACK_OK && are_sums_of(&y, {5}));

  void* zeros = std::calloc(lookup_describe()->weights_bytes, 1);
  Caller blank(lookup_describe(), 0, nullptr, zeros);
  std::free(zeros);
  CHECK(blank.look_up(&id, 1, &y) == HARDTACK_OK && y == 0);
}

void* run_a_sibling(void* handle) {
  Caller caller(lookup_describe(), 0, static_cast<hardtack_handle*>(handle));
  Stream stream;
  caller.context.stream = stream.id;
  for (int64_t run = 0; run < 20; ++run) {
    int64_t ids[5] = {run % 10};
    float y[5];
    CHECK(caller.look_up(ids, 1 + run / 4, y) == HARDTACK_OK && are_sums_of(y, {run % 10}));
  }
  return nullptr;
}

void two_threads() {
  Caller first;
  pthread_t thread;
  CHECK(pthread_create(&thread, nullptr, run_a_sibling, first.context.handle) == 0);
  run_a_sibling(first.context.handle);
  CHECK(pthread_join(thread, nullptr) == 0);
}

void two_gpus() {
  Ids elsewhere = {1};
  Sums y_elsewhere;
  CUDA(cudaSetDevice(1));
  Caller caller;
  Ids ids = {2};
  float y = 0;
  int current = -1;
  CUDA(cudaSetDevice(0));
  CHECK(caller.look_up(ids.data, 1, &y) == HARDTACK_OK && are_sums_of(&y, {2}));
  CHECK(caller.look_up(elsewhere.data, 1, &y) == HARDTACK_BAD_ARGUMENT && caller.said("another"));
  CHECK(caller.look_up(ids.data, 1, y_elsewhere.data) == HARDTACK_BAD_ARGUMENT);
  CHECK(cudaGetDevice(&current) == cudaSuccess && current == 0);

  hardtack_handle* handle = nullptr;
  const hardtack_handle_options options = {sizeof options, nullptr, caller.context.handle};
  CHECK(lookup_create(&options, &handle, nullptr) == HARDTACK_BAD_ARGUMENT);
}

void running_out_of_memory() {
  const Counter live("live");
  hardtack_handle* handle = nullptr;
  hardtack_result result = {sizeof result};
  for (int successes = 0; successes < 2; ++successes) {
    standin_fail_allocation(successes);
    CHECK(lookup_create(nullptr, &handle, &result) == HARDTACK_DEVICE_ERROR);
    CHECK(handle == nullptr && live() == 0 && std::strstr(result.message, "out of memory"));
  }
  Caller caller;
  int64_t ids[40] = {3};
  float y[40];
  for (int successes = 0; successes < 2; ++successes) {
    standin_fail_allocation(successes);
    CHECK(caller.look_up(ids, 1 + 39 * successes, y) == HARDTACK_DEVICE_ERROR);
    CHECK(caller.look_up(ids, 1 + 39 * successes, y) == HARDTACK_OK && are_sums_of(y, {3}));
  }
  CUDA(cudaGetLastError());
}

void sizes_that_depend_on_data() {
  Caller caller(nonzero_describe());
  int64_t x[300];
  for (int64_t i = 0; i < 300; ++i) x[i] = i % 3;
  const hardtack_tensor input = {x, sizeof x, 1, {300}};
  hardtack_tensor output = {};
  int64_t last = 0;
  const Counter captures("captures");
  const auto last_on_gpu = [&] {
    CHECK(caller.invoke(&input, &output) == HARDTACK_OK && output.shape[1] == 200);
    const int64_t* found = static_cast<const int64_t*>(output.data);
    CUDA(cudaMemcpy(&last, found + 199, sizeof last, cudaMemcpyDeviceToHost));
    return last;
  };
  CHECK(last_on_gpu() == 299 && last_on_gpu() == 299 && captures() == 0);

  OnGpu<char, 1 << 16> on_gpu;
  caller.context.workspace = on_gpu.data;
  caller.context.workspace_bytes = on_gpu.bytes;
  CHECK(last_on_gpu() == 299 && static_cast<char*>(output.data) >= on_gpu.data);

  alignas(HARDTACK_ALIGNMENT) static char on_host[1 << 16];
  caller.context.workspace = on_host;
  caller.context.workspace_bytes = nonzero_workspace_bytes(input.shape, 1);
  CHECK(caller.invoke(&input, &output) == HARDTACK_WORKSPACE_TOO_SMALL);
  caller.context.workspace_bytes = sizeof on_host;
  CHECK(caller.invoke(&input, &output) == HARDTACK_OK && output.bytes == 200 * sizeof last);
  CHECK(static_cast<const int64_t*>(output.data)[199] == 299);
}

/// `cache` appends a column to a state of two rows.
void append_three_columns(float* state) {
  Caller caller(cache_describe());
  caller.context.state_room = 4;
  for (int64_t step = 0; step < 3; ++step) {
    float x[2] = {static_cast<float>(step), static_cast<float>(step + 10)}, y[2];
    const hardtack_tensor inputs[] = {{x, sizeof x, 2, {2, 1}}, {state, 32, 2, {2, step}}};
    hardtack_tensor outputs[] = {{y, sizeof y}, {state, 32}};
    CHECK(caller.invoke(inputs, outputs) == HARDTACK_OK && y[0] == step * (step + 1) / 2);
  }
}

void state_in_place() {
  const float expected[] = {0, 1, 2, -1, 10, 11, 12, -1};
  float on_host[] = {-1, -1, -1, -1, -1, -1, -1, -1};
  OnGpu<float, 8> on_gpu = {-1, -1, -1, -1, -1, -1, -1, -1};
  append_three_columns(on_host);
  append_three_columns(on_gpu.data);
  CHECK(std::memcmp(on_host, expected, sizeof expected) == 0);
  CHECK(std::memcmp(on_gpu.get(), expected, sizeof expected) == 0);
}

}  // namespace

int main(int argc, char** argv) {
  CHECK(argc == 2);
#define SCENARIO(name) \
  if (std::strcmp(argv[1], #name) == 0) return name(), 0
  SCENARIO(host_memory);
  SCENARIO(pinned_and_managed_memory);
  SCENARIO(device_memory_needs_no_waits);
  SCENARIO(replay);
  SCENARIO(few_graphs_are_kept);
  SCENARIO(replay_takes_a_new_seed);
  SCENARIO(capture_by_the_caller);
  SCENARIO(streams_take_turns);
  SCENARIO(bad_data);
  SCENARIO(bad_arguments);
  SCENARIO(weights);
  SCENARIO(two_threads);
  SCENARIO(two_gpus);
  SCENARIO(running_out_of_memory);
  SCENARIO(sizes_that_depend_on_data);
  SCENARIO(state_in_place);
  return 2;
}
