// Calls the models that tests/test_c_interface.py builds, as a user's C++ program would.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <thread>
#include <vector>

#include "hardtack/hardtack_pool.h"
#include "layer.h"
#include "lookup.h"

#define EXPECT(condition) \
  ((condition) ? void()   \
               : (std::fprintf(stderr, "line %d: %s\n", __LINE__, #condition), std::exit(1)))

namespace {

constexpr std::int64_t max_batch = 64;

// The model `lookup` gives tanh(table[ids] @ weights).
struct Lookup {
  std::vector<std::int64_t> ids;
  std::vector<float> y;
  std::unique_ptr<void, decltype(&std::free)> workspace{nullptr, std::free};
  hardtack_tensor input{};
  hardtack_tensor output{};
  hardtack_context context{};
  hardtack_result result{};

  explicit Lookup(std::int64_t batch, int threads = 1) : ids(batch) {
    for (std::int64_t i = 0; i < batch; ++i) ids[i] = i % 10;
    input = {ids.data(), ids.size() * sizeof ids[0], 1, {batch}};
    EXPECT(lookup_output_shapes(&batch, &output) == HARDTACK_OK);
    y.resize(output.bytes / sizeof y[0]);
    output.data = y.data();
    context.size = sizeof context;
    context.threads = threads;
    context.workspace_bytes = lookup_workspace_bytes(&batch, threads);
    workspace.reset(aligned_alloc(HARDTACK_ALIGNMENT, context.workspace_bytes));
    context.workspace = std::memset(workspace.get(), 0xff, context.workspace_bytes);
    result.size = sizeof result;
  }

  int run() { return lookup_invoke(&context, &input, &output, &result); }
};

std::vector<float> expected(std::int64_t batch) {
  Lookup call(batch);
  EXPECT(call.run() == HARDTACK_OK);
  return call.y;
}

template <typename Spoil>
int status_after(Spoil spoil) {
  Lookup call(3);
  spoil(call);
  const int status = call.run();
  EXPECT(std::strlen(call.result.message) > 0);
  return status;
}

void check_statuses() {
  EXPECT(status_after([](Lookup& c) { c.ids[1] = 10; }) == HARDTACK_BAD_DATA);
  EXPECT(status_after([](Lookup& c) { c.ids[2] = INT64_MIN; }) == HARDTACK_BAD_DATA);
  EXPECT(status_after([](Lookup& c) { c.input.shape[0] = max_batch + 1; }) == HARDTACK_BAD_SHAPE);
  EXPECT(status_after([](Lookup& c) { c.input.shape[0] = -1; }) == HARDTACK_BAD_SHAPE);
  EXPECT(status_after([](Lookup& c) { c.input.rank = 2; }) == HARDTACK_BAD_SHAPE);
  EXPECT(status_after([](Lookup& c) { c.input.data = nullptr; }) == HARDTACK_BAD_ARGUMENT);
  EXPECT(status_after([](Lookup& c) { c.output.bytes -= 1; }) == HARDTACK_BAD_ARGUMENT);
  EXPECT(status_after([](Lookup& c) { c.context.size = 0; }) == HARDTACK_BAD_ARGUMENT);
  EXPECT(status_after([](Lookup& c) {
           c.context.workspace = static_cast<char*>(c.context.workspace) + 4;
         }) == HARDTACK_BAD_ARGUMENT);

  Lookup call(3);
  const std::size_t needed = call.context.workspace_bytes--;
  EXPECT(call.run() == HARDTACK_WORKSPACE_TOO_SMALL);
  EXPECT(call.result.workspace_bytes == needed);

  const std::int64_t too_many = max_batch + 1;
  EXPECT(lookup_workspace_bytes(&too_many, 1) == 0);
  EXPECT(lookup_output_shapes(&too_many, &call.output) == HARDTACK_BAD_SHAPE);
  for (std::int64_t batch = 1; batch <= max_batch; ++batch) {
    EXPECT(lookup_workspace_bytes(&batch, 1) <= LOOKUP_WORKSPACE_BYTES);
  }
}

void check_tables() {
  const hardtack_model* lookup = lookup_describe();
  EXPECT(std::strcmp(lookup->inputs[0]->name, "ids") == 0);
  EXPECT(lookup->inputs[0]->type == HARDTACK_INT64);
  EXPECT(lookup->dim_count == 1 && lookup->dims[0].max == max_batch);
  EXPECT(std::strcmp(layer_describe()->name, "layer") == 0);
  EXPECT(layer_describe()->weights != lookup->weights);
}

void check_runs_at_once() {
  const auto repeat = [](std::int64_t batch) {
    const std::vector<float> first = expected(batch);
    for (int i = 0; i < 50; ++i) EXPECT(expected(batch) == first);
  };
  std::thread other(repeat, max_batch);
  repeat(37);
  other.join();
}

void one_by_one_backwards(void*, const hardtack_job* job) {
  for (std::ptrdiff_t tile = job->tiles - 1; tile >= 0; --tile) {
    job->kernel(job->args, tile, tile + 1, job->scratch + tile % job->threads * job->scratch_bytes);
  }
}

void check_dealing_out_tiles() {
  for (const hardtack_parallel_for parallel_for : {hardtack_pool_run, one_by_one_backwards}) {
    Lookup call(max_batch, 3);
    hardtack_pool* pool = hardtack_pool_create(call.context.threads);
    call.context.pool = pool;
    call.context.parallel_for = parallel_for;
    EXPECT(call.run() == HARDTACK_OK && call.y == expected(max_batch));
    hardtack_pool_destroy(pool);
  }
}

// Each tile checks that its scratch is one of the job's, and sleeps so that every thread has a
// turn.
void check_a_pool_larger_than_the_job() {
  static unsigned char scratch[8];
  const hardtack_kernel kernel = [](const void* args, std::ptrdiff_t, std::ptrdiff_t, void* own) {
    EXPECT(own < scratch + static_cast<const hardtack_job*>(args)->threads);
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  };
  hardtack_pool* pool = hardtack_pool_create(sizeof scratch);
  for (const std::int32_t threads : {1, 2}) {
    const hardtack_job job = {kernel, &job, 32, scratch, 1, threads, 0, 1e9F};
    hardtack_pool_run(pool, &job);
  }
  hardtack_pool_destroy(pool);
}

}  // namespace

int main() {
  check_runs_at_once();
  check_statuses();
  check_tables();
  check_dealing_out_tiles();
  check_a_pool_larger_than_the_job();
  for (const float value : expected(10)) std::printf("%.9g\n", value);
}
