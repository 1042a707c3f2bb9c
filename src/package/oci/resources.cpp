#include "package/oci/resources.h"

#include <algorithm>
#include <limits>

#include "ops/shapes.h"
#include "support/saturating.h"

namespace hardtack::oci {
namespace {

constexpr std::int64_t kib = 1 << 10;
constexpr std::int64_t mib = 1 << 20;

// The server's defaults.
constexpr std::int64_t usual_body = 64 * mib;
constexpr std::int64_t least_buffered = 16 * mib;
constexpr std::int64_t buffered_bodies = 4;
constexpr std::int64_t largest_body = std::numeric_limits<std::int32_t>::max();

/// Code, stacks, a thousand connections, and the rounding to huge pages.
constexpr std::int64_t fixed_bytes = 40 * mib;
/// A double in JSON with its comma, and some white space.
constexpr std::int64_t json_number_bytes = 32;
/// Names, shapes and parameters.
constexpr std::int64_t json_frame_bytes = 64 * kib;
/// A bound above this is as good as none. Below it, no sum here overflows.
constexpr std::int64_t no_bound = std::int64_t{1} << 40;

enum class At : std::uint8_t { typical_sizes, largest_sizes };

/// Of some ports together. Neither count passes `no_bound`.
struct Tensors {
  std::int64_t elements = 0;
  std::int64_t bytes = 0;

  std::int64_t json_bytes() const { return elements * json_number_bytes + json_frame_bytes; }
};

std::int64_t extent_of(const ManifestAxis& axis, At sizes) {
  if (axis.extent) return *axis.extent;
  if (sizes == At::typical_sizes) return std::max<std::int64_t>(axis.typical, 0);
  return axis.max && *axis.max < max_axis_size ? *axis.max : no_bound;
}

Tensors measure(const std::vector<ManifestPort>& ports, At sizes) {
  Tensors all;
  for (const ManifestPort& port : ports) {
    std::int64_t elements = 1;
    for (const ManifestAxis& axis : port.axes)
      elements = std::min(saturating_multiply(elements, extent_of(axis, sizes)), no_bound);
    const auto element_bytes = static_cast<std::int64_t>(size_of(port.dtype));
    all.elements = std::min(all.elements + elements, no_bound);
    all.bytes = std::min(all.bytes + elements * element_bytes, no_bound);
  }
  return all;
}

struct Needs {
  std::int64_t body = 0;  ///< Holds any inputs as binary data, and all but huge ones as JSON.
  std::int64_t memory = 0;
};

Needs needs_of(std::span<const ManifestModel> models, At sizes) {
  std::int64_t weights = 0;
  std::int64_t workspace = 0;  // The worker has one for all the models.
  std::int64_t tensors = 0;
  std::int64_t body = 0;
  std::int64_t response = 0;
  for (const ManifestModel& model : models) {
    const Tensors inputs = measure(model.inputs, sizes);
    const Tensors outputs = measure(model.outputs, sizes);
    const std::int64_t planned = sizes == At::typical_sizes
                                     ? model.workspace_bytes
                                     : model.most_workspace_bytes.value_or(no_bound);
    weights += model.weights_bytes;
    workspace = std::max(workspace, std::min(planned, no_bound));
    // As JSON, narrow floats are read by way of doubles and written by way of floats.
    tensors = std::max(tensors,
                       inputs.bytes + 8 * inputs.elements + outputs.bytes + 4 * outputs.elements);
    body = std::max(
        {body, inputs.bytes + json_frame_bytes, std::min(inputs.json_bytes(), usual_body)});
    response = std::max(response, outputs.json_bytes());
  }
  body = std::min(body, largest_body);
  const std::int64_t buffered = std::max(buffered_bodies * body, least_buffered);
  // What grows may do so to twice its need, and a body that is compressed is there twice.
  return {body, fixed_bytes + weights + tensors + buffered + 2 * (workspace + 2 * body + response)};
}

}  // namespace

Resources resources_for(std::span<const ManifestModel> models) {
  const Needs usual = needs_of(models, At::typical_sizes);
  const Needs most = needs_of(models, At::largest_sizes);
  if (most.memory >= no_bound)
    return {.usual_memory = usual.memory, .max_body = std::max(usual.body, usual_body)};
  return {.usual_memory = std::min(usual.memory, most.memory),
          .most_memory = most.memory,
          .max_body = most.body};
}

Resources enough_for_both(const Resources& a, const Resources& b) {
  Resources both = {.usual_memory = std::max(a.usual_memory, b.usual_memory),
                    .max_body = std::max(a.max_body, b.max_body)};
  if (a.most_memory && b.most_memory) both.most_memory = std::max(*a.most_memory, *b.most_memory);
  return both;
}

}  // namespace hardtack::oci
