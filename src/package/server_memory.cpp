#include "package/server_memory.h"

#include <algorithm>

#include "ops/shapes.h"
#include "runtime/server/defaults.h"
#include "support/saturating.h"

namespace hardtack::server_memory {
namespace {

constexpr std::int64_t kib = 1 << 10;

constexpr std::int64_t connection_bytes = 20 * kib;

/// The longest that a number gets in JSON, with its comma. Clients write any float as a double.
constexpr std::int64_t json_float_bytes = 17;
constexpr std::int64_t json_double_bytes = 26;
/// A request's names, shapes and parameters.
constexpr std::int64_t json_frame_bytes = 64 * kib;

std::int64_t extent_of(const ManifestAxis& axis, At sizes) {
  if (axis.extent) return *axis.extent;
  if (sizes == At::typical_sizes) return std::max<std::int64_t>(axis.typical, 0);
  return axis.max && *axis.max < max_axis_size ? *axis.max : no_bound;
}

/// A buffer grows to less than twice its contents, and the old one is there while it is copied.
std::int64_t while_growing(std::int64_t bytes) { return 3 * bytes; }

}  // namespace

Tensors measure(std::span<const ManifestPort> ports, At sizes) {
  Tensors all;
  for (const ManifestPort& port : ports) {
    std::int64_t elements = 1;
    for (const ManifestAxis& axis : port.axes)
      elements = saturating_multiply(elements, extent_of(axis, sizes));
    elements = std::min(elements, no_bound - all.elements);
    all.elements += elements;
    all.bytes += elements * size_of(port.dtype);
    all.file_bytes += elements * size_of(port.dtype == DType::bf16 ? DType::f32 : port.dtype);
    all.json_bytes += elements * (size_of(port.dtype) > 4 ? json_double_bytes : json_float_bytes);
  }
  return all;
}

Request largest_request(std::span<const ManifestModel> models, At sizes, std::int64_t most_json) {
  Request most;
  for (const ManifestModel& model : models) {
    const Tensors inputs = measure(model.inputs, sizes);
    const Tensors outputs = measure(model.outputs, sizes);
    const std::int64_t json = std::min(inputs.elements * json_double_bytes, most_json);
    most.body = std::max(most.body, std::max(inputs.bytes, json) + json_frame_bytes);
    most.response = std::max(most.response, outputs.json_bytes + json_frame_bytes);
    // As JSON, narrow floats are read by way of doubles and written by way of floats.
    most.tensors = std::max(
        most.tensors, inputs.bytes + 8 * inputs.elements + outputs.bytes + 4 * outputs.elements);
  }
  most.response += most.body;  // It repeats the request's id.
  return most;
}

std::int64_t heap_bytes(const Request& request, std::int64_t workspace, const Limits& limits) {
  const std::int64_t worker =
      workspace + request.tensors + while_growing(request.body) + while_growing(request.response);
  const std::int64_t network = 2 * (limits.max_buffered + request.response) +
                               while_growing(request.body) +
                               (limits.max_connections + HT_SURPLUS_CONNECTIONS) * connection_bytes;
  return network + limits.workers * worker;
}

}  // namespace hardtack::server_memory
