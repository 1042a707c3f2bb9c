// A Paddle model's graph, as both of its formats are read. All text in it is untrusted.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "ir/type.h"

namespace hardtack::paddle {

enum class Format : std::uint8_t {
  legacy,  ///< The protobuf in a .pdmodel.
  pir,     ///< Paddle 3's .json.
};

using Integers = std::vector<std::int64_t>;
using Reals = std::vector<double>;
using Texts = std::vector<std::string>;

/// A single value is a list of one, and a bool is an integer. The first kind is any that no
/// operator of ours takes, such as a block or a complex number.
using Attribute = std::variant<std::monostate, Integers, Reals, Texts>;

/// An operand or a result: no tensor, one, or a list. In PIR it has no name, only its position.
struct Slot {
  std::string name;
  Texts tensors;
};

struct Node {
  std::string type;  ///< "conv2d"
  std::vector<Slot> inputs;
  std::vector<Slot> outputs;
  std::map<std::string, Attribute, std::less<>> attributes;
  /// Whether it has blocks of its own, which may write to tensors that it does not list.
  bool has_body = false;
};

/// What the file says that a tensor is. Paddle itself goes by this only for parameters.
struct RecordedType {
  std::optional<DType> dtype;  ///< Absent if we lack it.
  Extents extents;             ///< An axis that is not fixed is -1.
};

struct Output {
  std::string name;
  std::string tensor;
};

/// Every tensor has a name of its own, and is an input, a parameter or the result of one node.
struct Program {
  Format format = Format::legacy;
  std::int64_t version = 0;
  Texts inputs;
  std::set<std::string> parameters;  ///< In the order of their records.
  std::vector<Node> nodes;           ///< In the order in which they run.
  std::vector<Output> outputs;
  std::map<std::string, RecordedType, std::less<>> types;

  /// Null if there is none.
  const RecordedType* type_of(std::string_view tensor) const;
};

/// These throw UserError for a file that is damaged or is something else.
Program read_legacy_program(std::string_view bytes);
Program read_pir_program(std::string_view text);

/// A TensorDesc message. Throws protozero::exception if it is damaged.
RecordedType read_tensor_description(std::string_view message);

/// Throws UserError if a tensor is recorded with more axes than the limit.
void check_rank(std::string_view tensor, std::size_t rank);

/// By the number that the legacy format has for it.
std::optional<DType> dtype_from_code(std::int64_t code);

/// The tensors of all the slots, in order.
std::vector<std::string_view> tensors_of(const std::vector<Slot>& slots);

std::set<std::string_view> tensor_names(const Program& program);

/// Makes the tensors `from` inputs too and, if there are any `to`, makes those the only outputs.
/// Drops the nodes that lead to no output, and blanks the results that nothing reads.
void cut_program(Program& program, const Texts& from, const Texts& to);

/// The outputs, and what any node reads.
std::set<std::string_view> tensors_in_use(const Program& program);

/// What people know a node by: the first of its results that is not blank.
std::string_view name_of(const Node& node);

}  // namespace hardtack::paddle
