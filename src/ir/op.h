// The primitives. A back end that implements these runs every model.
//
// Operands agree exactly: nothing broadcasts or converts unless a node says so. The type of each
// result is stored in the node, so an attribute is here only if the types do not imply it.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "ir/scalar_op.h"
#include "ir/tensor.h"

namespace hardtack {

class Graph;

/// How a window moves along one axis. Cell j of output i is input i * stride + j * dilation -
/// padding. The result's shape says where it stops; cells outside the input are left out.
struct Window {
  std::int64_t size = 1;
  std::int64_t stride = 1;
  std::int64_t dilation = 1;
  Dim padding = 0;

  bool operator==(const Window&) const = default;
};

namespace op {

// Sources.

/// The next of its graph's inputs.
struct Input {
  bool operator==(const Input&) const = default;
};

struct Constant {
  Tensor value;
  bool operator==(const Constant&) const = default;
};

/// A small integer tensor whose elements, in row-major order, are dimensions.
struct Symbolic {
  std::vector<Dim> elements;
  bool operator==(const Symbolic&) const = default;
};

/// The i64 vector 0, 1, 2...
struct Iota {
  bool operator==(const Iota&) const = default;
};

/// The run's seed, a u64 scalar. Random operators hash it with a counter.
struct Seed {
  bool operator==(const Seed&) const = default;
};

// Element by element.

struct Elementwise {
  ScalarOp function;
  bool operator==(const Elementwise&) const = default;
};

/// As convert() in ir/element.h. Neither type is narrow.
struct Cast {
  bool operator==(const Cast&) const = default;
};

/// Between types of one size, other than bool.
struct Bitcast {
  bool operator==(const Bitcast&) const = default;
};

// Views: each element of the result is an element of the operand.

/// Keeps the row-major order. Where the counts are not provably equal, a Guard comes first.
struct Reshape {
  bool operator==(const Reshape&) const = default;
};

/// Axis i of the result is axis permutation[i] of the operand.
struct Transpose {
  Axes permutation;
  bool operator==(const Transpose&) const = default;
};

/// Keeps the rank. Each axis has the result's size or size 1; which, may be known only at run time.
struct Broadcast {
  bool operator==(const Broadcast&) const = default;
};

/// Element i along an axis is the operand's start + i * step, which is in range.
struct Slice {
  std::vector<Dim> starts;
  std::vector<std::int64_t> steps;
  bool operator==(const Slice&) const = default;
};

// Moving data.

/// (x, scalar fill). No amount is negative.
struct Pad {
  std::vector<Dim> before;
  std::vector<Dim> after;
  bool operator==(const Pad&) const = default;
};

struct Concat {
  int axis;
  bool operator==(const Concat&) const = default;
};

/// (x, i64 indices): the indices' axes take the place of `axis`. Indices are clamped to the axis,
/// which is not empty unless they are; to refuse a bad one, put a Guard first.
struct Gather {
  int axis;
  bool operator==(const Gather&) const = default;
};

/// (x [n, rest...], i64 indices [u], updates [u, rest...]): a copy of x in which, in order, each
/// row of updates replaces or is combined with a row. Indices are clamped as in Gather.
struct Scatter {
  std::optional<ScalarOp> combine;
  bool operator==(const Scatter&) const = default;
};

// Combining elements, in an order that the back end chooses.

/// The reduced axes, listed in rising order, stay with size 1.
struct Reduce {
  ScalarOp combine;
  Axes axes;
  bool operator==(const Reduce&) const = default;
};

/// Element i along `axis` combines the elements up to and including i.
struct PrefixScan {
  ScalarOp combine;
  int axis;
  bool operator==(const PrefixScan&) const = default;
};

/// Has a window for every axis.
struct WindowReduce {
  ScalarOp combine;
  std::vector<Window> windows;
  bool operator==(const WindowReduce&) const = default;
};

/// (a [batch..., m, k], b [batch..., k, n]). Operands are cast to the result's type, which
/// accumulates.
struct MatMul {
  bool operator==(const MatMul&) const = default;
};

/// (x [n, space..., c], weights [k, c / groups, window...]) gives [n, space..., k]: data is
/// channels-last. Has a window for each axis of space, and accumulates as MatMul does.
struct Conv {
  std::vector<Window> windows;
  std::int64_t groups = 1;
  bool operator==(const Conv&) const = default;
};

/// The i64 positions that put i64 keys in rising order along the last axis. Ties keep their order.
struct Sort {
  bool operator==(const Sort&) const = default;
};

// Control. A body sees its inputs and the symbols that are bound outside it, and nothing else.

/// A relation between two dimensions.
struct Condition {
  enum class Kind : std::uint8_t { equal, at_most, broadcasts_to };

  Kind kind;
  Dim left;
  Dim right;
  bool operator==(const Condition&) const = default;
};

/// Ends the run with `message` unless the condition holds or, if there is none, unless its operand,
/// a bool scalar, is true. It has no result, and nodes after it may rely on it.
struct Guard {
  std::optional<Condition> condition;
  std::string message;
  bool operator==(const Guard&) const = default;
};

/// Gives a new symbol the value of an i64 scalar. It has no result. A value outside the symbol's
/// range ends the run.
struct Bind {
  Dim symbol;
  bool operator==(const Bind&) const = default;
};

/// (bool scalar, arguments...): runs one body on the arguments. Where the bodies' outputs differ in
/// size, the result's axis is one of `symbols`, which takes the size that the body gave.
struct If {
  std::shared_ptr<const Graph> then_body;
  std::shared_ptr<const Graph> else_body;
  std::vector<Dim> symbols;
  bool operator==(const If&) const = default;
};

/// (bool scalar, state..., invariants...): while the flag is true, the body maps (state...,
/// invariants...) to (flag, state...). The results are the final state. An axis of the state that
/// changes size is one of `symbols`, in the body's inputs and in the results alike.
struct Loop {
  std::shared_ptr<const Graph> body;
  std::vector<Dim> symbols;
  bool operator==(const Loop&) const = default;
};

using Attribute = std::variant<std::int64_t, double, std::vector<std::int64_t>, std::string>;

/// A named operation together with its meaning. A back end may know the name and use a kernel of
/// its own; anything else inlines the body. A header that makes one has its name in the
/// namespace `composite_name`: ops/composites.h has most.
struct Composite {
  std::string name;
  std::map<std::string, Attribute> attributes;
  std::shared_ptr<const Graph> body;
  /// The name, the attributes and the operands decide the body, so it is not compared.
  bool operator==(const Composite& other) const {
    return name == other.name && attributes == other.attributes;
  }
};

}  // namespace op

using Op = std::variant<op::Input, op::Constant, op::Symbolic, op::Iota, op::Seed, op::Elementwise,
                        op::Cast, op::Bitcast, op::Reshape, op::Transpose, op::Broadcast, op::Slice,
                        op::Pad, op::Concat, op::Gather, op::Scatter, op::Reduce, op::PrefixScan,
                        op::WindowReduce, op::MatMul, op::Conv, op::Sort, op::Guard, op::Bind,
                        op::If, op::Loop, op::Composite>;

/// "reshape", "add", "reduce", "softmax".
std::string name_of(const Op& op);

/// The graphs inside it.
std::vector<const Graph*> bodies_of(const Op& op);

/// The symbols that get their values from it.
std::vector<Dim> symbols_bound_by(const Op& op);

/// Whether the condition holds for all values of its symbols, for none, or (nullopt) is open.
std::optional<bool> decide(const op::Condition& condition);

std::string to_string(const op::Condition& condition);

}  // namespace hardtack
