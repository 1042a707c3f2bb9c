#include "package/enclave/sizes.h"

#include <algorithm>
#include <limits>

#include "ops/shapes.h"
#include "support/error.h"
#include "support/saturating.h"
#include "support/text.h"
#include "support/units.h"

namespace hardtack::enclave {
namespace {

constexpr std::int64_t kib = 1 << 10;

// What runtime/program and runtime/server do.
constexpr std::int64_t huge_page = 2 * mib;
constexpr std::int64_t stack_bytes = mib;
constexpr std::int64_t thread_bytes = stack_bytes + 64 * kib;  ///< With its guard and its own data.
constexpr std::int64_t connection_bytes = 20 * kib;
constexpr int spare_connections = 16;  ///< That are told that the server is full.
constexpr int most_threads = 1024;

/// Names, shapes, buffers of streams, and malloc's own.
constexpr std::int64_t small_things = 2 * mib;
/// The dynamic linker, and the program's variables.
constexpr std::int64_t beside_the_file = 2 * mib;

/// No machine has that much memory for enclaves. Below it, no sum here overflows.
constexpr std::int64_t largest_part = std::int64_t{1} << 40;

constexpr int connections = 64;
/// The longest that a number gets in JSON, with its comma. Clients write any float as a double.
constexpr std::int64_t json_float_bytes = 17;
constexpr std::int64_t json_double_bytes = 26;
/// A request's names, shapes and parameters.
constexpr std::int64_t json_frame_bytes = 64 * kib;
/// Beyond this, tensors must come as binary data.
constexpr std::int64_t largest_json = 16 * mib;
constexpr std::int64_t largest_body = std::numeric_limits<std::int32_t>::max();

std::int64_t round_up(std::int64_t bytes, std::int64_t unit) {
  return (bytes + unit - 1) / unit * unit;
}

/// Of ht_allocate_pages(), which maps one page more in order to align the rest.
std::int64_t in_pages(std::int64_t bytes) {
  return round_up(std::max<std::int64_t>(bytes, 1), huge_page) + huge_page;
}

/// A buffer grows to less than twice its contents, and the old one is there while it is copied.
std::int64_t while_growing(std::int64_t bytes) { return 3 * bytes; }

std::int64_t checked(std::int64_t bytes, const ManifestModel& model) {
  if (bytes <= largest_part) return bytes;
  throw UserError("at its largest dimensions {} needs more than {}, which no enclave has",
                  model.name, format_bytes(largest_part))
      .with_hint("give smaller bounds with --dim, or fewer threads");
}

[[noreturn]] void refuse_unbounded(const ManifestModel& model, const std::string& what) {
  throw UserError("an enclave needs a bound on all memory, and {} of {} has none", what, model.name)
      .with_hint(
          "--dim bounds only dimensions: if the size follows from an input's values, give those "
          "with --fix, or cut the model with --from and --to");
}

/// Of some ports together, at their largest.
struct Tensors {
  std::int64_t elements = 0;
  std::int64_t bytes = 0;
  std::int64_t file_bytes = 0;  ///< NumPy has no bfloat16, so files hold it as float32.
  std::int64_t json_bytes = 0;  ///< As the server writes them.
};

Tensors measure(const ManifestModel& model, const std::vector<ManifestPort>& ports) {
  Tensors all;
  for (const ManifestPort& port : ports) {
    std::int64_t elements = 1;
    for (const ManifestAxis& axis : port.axes) {
      const std::int64_t most = axis.extent.value_or(axis.max.value_or(max_axis_size));
      if (!axis.extent && most >= max_axis_size)
        refuse_unbounded(model, fmt::format("the size of '{}'", printable(port.name)));
      elements = saturating_multiply(elements, most);
    }
    all.elements = checked(saturating_add(all.elements, elements), model);
    all.bytes += elements * size_of(port.dtype);
    all.file_bytes += elements * size_of(port.dtype == DType::bf16 ? DType::f32 : port.dtype);
    all.json_bytes += elements * (size_of(port.dtype) > 4 ? json_double_bytes : json_float_bytes);
  }
  return all;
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
  const std::int64_t bound = checked(saturating_add(*model.most_workspace_bytes, others), model);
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
  if (given <= most_threads) return std::max(given, 1);
  throw UserError("{} cannot be {}", flag, given).with_hint("give {} at most", most_threads);
}

Sizes sizes_for(const PackageInput& input, std::int64_t bytes, int threads) {
  bytes += separate_weights_of(input) + (threads - 1) * thread_bytes + small_things;
  return {.heap = round_up(bytes, mib), .stack = stack_bytes, .threads = threads};
}

/// Large enough for any inputs as binary data, and for all but large ones as JSON.
std::int64_t body_for(const ManifestModel& model) {
  const Tensors inputs = measure(model, model.inputs);
  const std::int64_t json = std::min(inputs.elements * json_double_bytes, largest_json);
  const std::int64_t bytes = std::max(inputs.bytes, json) + json_frame_bytes;
  if (bytes <= largest_body) return bytes;
  throw UserError("the inputs of {} take up to {}, and the server takes {} in a request",
                  model.name, format_bytes(bytes), format_bytes(largest_body))
      .with_hint("give smaller bounds with --dim");
}

}  // namespace

Budget budget_of_executable(const PackageInput& input) {
  const ManifestModel& model = input.models[0].description;
  const int threads = count_of(input.enclave.threads, "--enclave-threads");
  const Tensors inputs = measure(model, model.inputs);
  const Tensors outputs = measure(model, model.outputs);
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
  std::int64_t body = 0;
  std::int64_t response = 0;
  std::int64_t workspace = 0;
  std::int64_t tensors = 0;
  for (const ModelFiles& files : input.models) {
    const ManifestModel& model = files.description;
    const Tensors inputs = measure(model, model.inputs);
    const Tensors outputs = measure(model, model.outputs);
    body = std::max(body, body_for(model));
    response = std::max(response, outputs.json_bytes + json_frame_bytes);
    workspace = std::max(workspace, workspace_of(model, threads, false));
    // As JSON, narrow floats are read by way of doubles and written by way of floats.
    tensors = std::max(tensors,
                       inputs.bytes + 8 * inputs.elements + outputs.bytes + 4 * outputs.elements);
  }
  response += body;  // It repeats the request's id.
  const std::int64_t buffered = (workers + 1) * body;
  const std::int64_t worker = workspace + tensors + while_growing(body) + while_growing(response);
  const std::int64_t network = 2 * (buffered + response) + while_growing(body) +
                               (connections + spare_connections) * connection_bytes;
  return {sizes_for(input, network + workers * worker, 1 + workers * threads),
          {"--workers", std::to_string(workers), "--threads", std::to_string(threads),
           "--max-connections", std::to_string(connections), "--max-body", std::to_string(body),
           "--max-buffered", std::to_string(buffered)}};
}

std::int64_t image_size(const std::filesystem::path& program) {
  const auto bytes = static_cast<std::int64_t>(std::filesystem::file_size(program));
  return round_up(bytes, mib) + beside_the_file;
}

}  // namespace hardtack::enclave
