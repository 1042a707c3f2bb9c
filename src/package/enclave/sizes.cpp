#include "package/enclave/sizes.h"

#include <algorithm>

#include "ops/shapes.h"
#include "package/programs.h"
#include "package/server_memory.h"
#include "runtime/program/sizes.h"
#include "support/error.h"
#include "support/rounding.h"
#include "support/saturating.h"
#include "support/text.h"
#include "support/units.h"

namespace hardtack::enclave {
namespace {

using server_memory::At;
using server_memory::Tensors;

constexpr std::int64_t kib = 1 << 10;

/// A stack, with its guard and the thread's own data.
constexpr std::int64_t thread_bytes = HT_STACK_BYTES + 64 * kib;

/// Names, shapes, buffers of streams, and malloc's own.
constexpr std::int64_t small_things = 2 * mib;
/// The dynamic linker, and the program's variables.
constexpr std::int64_t beside_the_file = 2 * mib;

constexpr int connections = 64;
/// Beyond this, tensors must come as binary data.
constexpr std::int64_t largest_json = 16 * mib;

/// Of ht_allocate_pages(), which maps one page more in order to align the rest.
std::int64_t in_pages(std::int64_t bytes) {
  return round_up(std::max<std::int64_t>(bytes, 1), HT_HUGE_PAGE_BYTES) + HT_HUGE_PAGE_BYTES;
}

void check_size(std::int64_t bytes, const ManifestModel& model) {
  if (bytes < server_memory::no_bound) return;
  throw UserError("at its largest dimensions {} needs more than {}, which no enclave has",
                  model.name, format_bytes(server_memory::no_bound))
      .with_hint("give smaller bounds with --dim, or fewer threads");
}

[[noreturn]] void refuse_unbounded(const ManifestModel& model, const std::string& what) {
  throw UserError("an enclave needs a bound on all memory, and {} of {} has none", what, model.name)
      .with_hint(
          "--dim bounds only dimensions: if the size follows from an input's values, give those "
          "with --fix, or cut the model with --from and --to");
}

void check_bounded(const ManifestModel& model, const std::vector<ManifestPort>& ports) {
  for (const ManifestPort& port : ports) {
    for (const ManifestAxis& axis : port.axes) {
      if (!axis.extent && axis.max.value_or(max_axis_size) >= max_axis_size)
        refuse_unbounded(model, fmt::format("the size of '{}'", printable(port.name)));
    }
  }
  check_size(server_memory::measure(ports, At::largest_sizes).elements, model);
}

bool is_dynamic(const ManifestPort& port) {
  return std::ranges::any_of(port.axes, [](const ManifestAxis& axis) { return !axis.extent; });
}

bool has_state(const ManifestModel& model) {
  return std::ranges::any_of(model.inputs,
                             [](const auto& port) { return port.fed_by.has_value(); });
}

/// A workspace that proves too small is doubled, and so may end at nearly twice the bound.
std::int64_t workspace_of(const ManifestModel& model, int threads, bool shapes_change) {
  if (!model.most_workspace_bytes) refuse_unbounded(model, "the workspace");
  const std::int64_t others = saturating_multiply(threads - 1, model.most_thread_bytes);
  const std::int64_t bound = saturating_add(*model.most_workspace_bytes, others);
  check_size(bound, model);
  const bool may_grow =
      model.most_heap_bytes > 0 || (shapes_change && std::ranges::any_of(model.inputs, is_dynamic));
  return in_pages(may_grow ? 2 * bound : bound);
}

std::int64_t separate_weights_of(const PackageInput& input) {
  std::int64_t bytes = 0;
  for (const ModelFiles& model : input.models) bytes += in_pages(model.description.weights_bytes);
  return input.separate_weights ? bytes : 0;
}

int count_of(int given, std::string_view flag) {
  if (given <= HT_MAX_THREADS) return std::max(given, 1);
  throw UserError("{} cannot be {}", flag, given).with_hint("give {} at most", int{HT_MAX_THREADS});
}

Sizes sizes_for(const PackageInput& input, std::int64_t bytes, int threads) {
  bytes += separate_weights_of(input) + (threads - 1) * thread_bytes + small_things;
  return {.heap = round_up(bytes, mib), .stack = HT_STACK_BYTES, .threads = threads};
}

server_memory::Request largest_request(const PackageInput& input) {
  const std::vector<ManifestModel> models = descriptions_of(input);
  for (const ManifestModel& model : models) {
    check_bounded(model, model.inputs);
    check_bounded(model, model.outputs);
  }
  const auto request = server_memory::largest_request(models, At::largest_sizes, largest_json);
  if (request.body <= server_memory::largest_body) return request;
  throw UserError("the inputs of {} take up to {}, and the server takes {} in a request",
                  input.name, format_bytes(request.body), format_bytes(server_memory::largest_body))
      .with_hint("give smaller bounds with --dim");
}

}  // namespace

Budget budget_of_executable(const PackageInput& input) {
  const ManifestModel& model = input.models[0].description;
  const int threads = count_of(input.enclave.threads, "--enclave-threads");
  check_bounded(model, model.inputs);
  check_bounded(model, model.outputs);
  const Tensors inputs = server_memory::measure(model.inputs, At::largest_sizes);
  const Tensors outputs = server_memory::measure(model.outputs, At::largest_sizes);
  // The file, the arrays in it, and their copies in another order or type.
  const std::int64_t reading = 3 * inputs.file_bytes;
  const std::int64_t writing =
      outputs.bytes + (outputs.file_bytes > outputs.bytes ? outputs.file_bytes : 0);
  // State that grows has room for twice its size, and is copied at the end.
  const std::int64_t state = has_state(model) ? 3 * outputs.bytes : 0;
  const std::int64_t workspace = workspace_of(model, threads, has_state(model));
  return {sizes_for(input, reading + workspace + writing + state, threads),
          {"--threads", std::to_string(threads)}};
}

Budget budget_of_server(const PackageInput& input) {
  const int threads = count_of(input.enclave.threads, "--enclave-threads");
  const int workers = count_of(input.enclave.workers, "--enclave-workers");
  const server_memory::Request request = largest_request(input);
  std::int64_t workspace = 0;
  for (const ModelFiles& model : input.models)
    workspace = std::max(workspace, workspace_of(model.description, threads, false));
  const std::int64_t buffered = (workers + 1) * request.body;
  const std::int64_t heap = server_memory::heap_bytes(
      request, workspace,
      {.workers = workers, .max_connections = connections, .max_buffered = buffered});
  return {sizes_for(input, heap, 1 + workers * threads),
          {"--workers", std::to_string(workers), "--threads", std::to_string(threads),
           "--max-connections", std::to_string(connections), "--max-body",
           std::to_string(request.body), "--max-buffered", std::to_string(buffered)}};
}

std::int64_t image_size(const std::filesystem::path& program) {
  const auto bytes = static_cast<std::int64_t>(std::filesystem::file_size(program));
  return round_up(bytes, mib) + beside_the_file;
}

}  // namespace hardtack::enclave
