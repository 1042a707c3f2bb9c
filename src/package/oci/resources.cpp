#include "package/oci/resources.h"

#include <algorithm>

#include "package/server_memory.h"
#include "runtime/server/defaults.h"

namespace hardtack::oci {
namespace {

using server_memory::At;
using server_memory::no_bound;

constexpr std::int64_t mib = 1 << 20;

/// Code, stacks, and the rounding to huge pages.
constexpr std::int64_t fixed_bytes = 20 * mib;

struct Needs {
  std::int64_t body = 0;
  std::int64_t memory = 0;
};

Needs needs_of(std::span<const ManifestModel> models, At sizes) {
  std::int64_t weights = 0;
  std::int64_t workspace = 0;
  for (const ManifestModel& model : models) {
    const std::int64_t planned = sizes == At::typical_sizes
                                     ? model.workspace_bytes
                                     : model.most_workspace_bytes.value_or(no_bound);
    weights += model.weights_bytes;
    workspace = std::max(workspace, std::min(planned, no_bound));
  }
  server_memory::Request request =
      server_memory::largest_request(models, sizes, HT_DEFAULT_BODY_BYTES);
  request.body = std::min(request.body, server_memory::largest_body);
  const server_memory::Limits limits = {
      .max_connections = HT_DEFAULT_CONNECTIONS,
      .max_buffered =
          std::max<std::int64_t>(HT_BUFFERED_BODIES * request.body, HT_LEAST_BUFFERED_BYTES)};
  // A workspace that has to grow may end at nearly twice its need.
  return {request.body,
          fixed_bytes + weights + server_memory::heap_bytes(request, 2 * workspace, limits)};
}

}  // namespace

Resources resources_for(std::span<const ManifestModel> models) {
  const Needs usual = needs_of(models, At::typical_sizes);
  const Needs most = needs_of(models, At::largest_sizes);
  if (most.memory >= no_bound) {
    return {.usual_memory = usual.memory,
            .max_body = std::max<std::int64_t>(usual.body, HT_DEFAULT_BODY_BYTES)};
  }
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
