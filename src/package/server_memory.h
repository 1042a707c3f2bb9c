// What runtime/server allocates, for the enclaves and containers that must have room for it.
// docs/enclaves.md has the sum.
#pragma once

#include <cstdint>
#include <span>

#include "package/manifest.h"

namespace hardtack::server_memory {

/// A size that reaches this is as good as unbounded. Up to it, no sum here overflows.
inline constexpr std::int64_t no_bound = std::int64_t{1} << 40;

/// The most that --max-body can be.
inline constexpr std::int64_t largest_body = INT32_MAX;

enum class At : std::uint8_t { typical_sizes, largest_sizes };

/// Of some ports together. `elements` stops at `no_bound`.
struct Tensors {
  std::int64_t elements = 0;
  std::int64_t bytes = 0;
  std::int64_t file_bytes = 0;  ///< NumPy has no bfloat16, so files hold it as float32.
  std::int64_t json_bytes = 0;  ///< As the server writes them.
};

Tensors measure(std::span<const ManifestPort> ports, At sizes);

/// The most that a request to any of some models takes.
struct Request {
  std::int64_t body = 0;  ///< For --max-body.
  std::int64_t response = 0;
  std::int64_t tensors = 0;
};

/// The body holds any inputs as binary data, and as JSON up to `most_json` bytes. It may come out
/// above `largest_body`.
Request largest_request(std::span<const ManifestModel> models, At sizes, std::int64_t most_json);

/// The server's options of the same names.
struct Limits {
  std::int64_t workers = 1;
  std::int64_t max_connections = 0;
  std::int64_t max_buffered = 0;
};

/// All but the program, its weights and its stacks. Each worker has one workspace for all models.
std::int64_t heap_bytes(const Request& request, std::int64_t workspace, const Limits& limits);

}  // namespace hardtack::server_memory
