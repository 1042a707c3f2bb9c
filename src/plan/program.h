// What a run does, step by step: which kernels it launches, on which buffers. It is the same for
// every back end, and it is what the workspace is planned from.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "ir/graph.h"

namespace hardtack::plan {

using BufferId = int;

struct Buffer {
  enum class Space : std::uint8_t {
    input,
    output,
    weights,
    seed,
    planned,  ///< In the workspace, at an offset that is known when the run starts.
    heap,     ///< In the workspace's tail, because its size depends on data.
  };

  Space space;
  Dim bytes;
  /// Which input or output it is, or its offset among the weights.
  std::int64_t position = 0;
};

struct Pointer {
  BufferId buffer = 0;
  Dim offset;  ///< In bytes.

  auto operator<=>(const Pointer&) const = default;
};

struct Launch {
  int function = 0;  ///< Which of the back end's functions.
  std::vector<Pointer> pointers;
  std::vector<Dim> sizes;
  Dim tiles;
  Dim scratch_bytes;  ///< For each thread.
  /// Holds the scratch if its size depends on data. Otherwise all launches share one area.
  std::optional<BufferId> scratch;

  TensorType result;
  Dim operations;
  Dim bytes_moved;
};

/// Ends the run unless a condition holds, or a bool in memory is true.
struct Check {
  std::variant<op::Condition, Pointer> requirement;
  std::string message;
};

/// Gives a symbol the value of an i64 in memory, which must be in its range.
struct ReadSize {
  Dim symbol;
  Pointer from;
};

/// Sets symbols all at once.
struct SetSizes {
  std::vector<std::pair<Dim, Dim>> assignments;
};

/// Gives a heap buffer room of its present size. What it held before is lost.
struct Reserve {
  BufferId buffer = 0;
};

struct Release {
  BufferId buffer = 0;
};

/// Hands the caller an output whose size depends on data.
struct Publish {
  int output = 0;
  BufferId buffer = 0;
  Shape shape;
};

// Control flow is a flat list with markers, so that a lifetime is a range of steps.

struct If {
  Pointer flag;
  std::optional<op::Condition> condition;  ///< What the flag says, if sizes decide that.
};
struct Else {};
struct While {
  Pointer flag;
  std::optional<Dim> turns;  ///< How many the flag allows, if that is known when the run starts.
};
struct End {};

struct Step {
  std::variant<Launch, Check, ReadSize, SetSizes, Reserve, Release, Publish, If, Else, While, End>
      action;
  Origin origin;

  template <typename T>
  const T* as() const {
    return std::get_if<T>(&action);
  }
};

struct Program {
  /// The symbols of the inputs. What depends on these alone is known when the run starts.
  std::vector<Dim> dims;
  /// How many threads the run has.
  Dim threads;
  /// The rows that growing state has room for, or 0 if it is dense.
  Dim state_room;
  /// The checks on `dims` that every run makes.
  std::vector<Step> preconditions;
  std::vector<Buffer> buffers;
  std::vector<Step> steps;

  bool is_known_at_entry(const Dim& dim) const;
  bool is_known_at_entry(const Shape& shape) const;
};

/// The buffers that a step touches.
std::vector<BufferId> buffers_of(const Step& step);

}  // namespace hardtack::plan
