#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ir/graph.h"

namespace hardtack {

using Metadata = std::vector<std::pair<std::string, std::string>>;

/// A graph has only tensors, so a sequence or an optional takes two ports. The first has its kind,
/// and is a vector of all its tensors' elements, end to end. The second is `shapes`, an i64 matrix
/// with a row for each tensor: its rank, then max_rank sizes. An optional that is absent has one
/// row, whose rank is absent_rank.
enum class PortKind : std::uint8_t { tensor, sequence, optional, optional_sequence, shapes };

inline constexpr std::int64_t absent_rank = -1;

PortKind port_kind(bool is_sequence, bool is_optional);
bool is_sequence(PortKind kind);
bool is_optional(PortKind kind);
/// Whether it is the first of two ports.
bool is_packed(PortKind kind);

/// "optional sequence"
std::string_view name_of(PortKind kind);
std::optional<PortKind> port_kind_from_name(std::string_view name);

/// An input or an output, as the user knows it. Its type is that of its value in the graph.
struct Port {
  std::string name;
  /// The model's name for each axis, or "". There are as many as axes.
  std::vector<std::string> labels;
  PortKind kind = PortKind::tensor;
  /// If it is packed, the shape of its tensors where their rank is known. A dynamic axis is -1.
  std::optional<Extents> element;
};

/// An output that is the next call's input. Both are positions among the model's ports.
struct Feedback {
  int output = 0;
  int input = 0;
  /// After a reset the input is zeros of this shape: constants, and symbols of the other inputs.
  Shape reset_shape;
};

/// A graph and what the outside needs to know of it. All text in it is untrusted.
///
/// Every axis of an input is a constant or a symbol that no other input axis has. Passes keep the
/// inputs, their types and their order, used or not.
struct Model {
  Graph graph;
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  std::vector<Feedback> states;
  std::string sha256;   ///< Of the model's file, in hexadecimal.
  Metadata properties;  ///< The format's own fields, such as "producer_name".
  Metadata metadata;    ///< Those that the model's author added.
};

/// The symbols of the inputs, in order: the `dims` of the generated C interface.
std::vector<Dim> input_symbols(const Graph& graph);

}  // namespace hardtack
