// Sequences and optionals.
#include "ops/sequences.h"

#include <algorithm>

#include "import/onnx/item_loops.h"
#include "import/onnx/operators.h"
#include "import/onnx/scope.h"
#include "ops/sequence_axes.h"
#include "ops/shapes.h"

namespace hardtack::onnx {
namespace {

Items lower_empty(Builder& /*b*/, NodeView& node) {
  return {Sequence{.dtype = node.dtype("dtype", DType::f32)}};
}

Items lower_construct(Builder& /*b*/, NodeView& node) { return {sequence_of(node.inputs())}; }

Items lower_insert(Builder& b, NodeView& node) {
  const Sequence sequence = as_sequence(b, node.item(0));
  const Value x = node.input(1);
  const Value position = node.optional_input(2);
  return {position ? insert_element(b, sequence, position, x)
                   : join_sequences(b, sequence, sequence_of({x}))};
}

Items lower_erase(Builder& b, NodeView& node) {
  const Sequence sequence = as_sequence(b, node.item(0));
  const Value position = node.optional_input(1);
  return {erase_element(b, sequence, position ? position : b.symbolic(-1))};
}

Values lower_at(Builder& b, NodeView& node) {
  const Sequence sequence = as_sequence(b, node.item(0));
  return {element_at(b, sequence, node.input(1))};
}

Values lower_length(Builder& b, NodeView& node) {
  return {b.symbolic(as_sequence(b, node.item(0)).length())};
}

Items lower_split(Builder& b, NodeView& node) {
  const Value x = node.input(0);
  const int axis = node.axis(x.rank(), 0);
  const bool keeps_axis = node.flag("keepdims", true);
  const Value sizes = node.optional_input(1);
  if (sizes && sizes.rank() > 0) return {split_into_parts(b, x, axis, sizes)};
  const Dim size = sizes ? b.bind(sizes, {1, Interval::highest}, "the size of a part") : Dim(1);
  // The specification ignores keepdims once a size is given, but PyTorch writes unbind() with both.
  if (size == 1 && !keeps_axis) return {sequence_of_rows(b, b.move_axis(x, axis, 0))};
  return {split_into_chunks(b, x, axis, min(size, max_offset))};
}

Values lower_concat(Builder& b, NodeView& node) {
  const auto join = node.flag("new_axis") ? stack_elements : concat_elements;
  return {join(b, as_sequence(b, node.item(0)), node.integer("axis"))};
}

/// Appends to each sequence what the body makes of the elements at `position`.
Items map_elements(Builder& b, const Subgraph& body, Items arguments, const Values& captures,
                   Value position, Items sequences) {
  for (Item& argument : arguments) {
    if (argument.is_sequence) argument = element_at(b, argument.contents, position);
  }
  const Values results = as_tensors(b, body.import_items(b, arguments, captures));
  for (std::size_t i = 0; i < results.size(); ++i) {
    sequences[i] = join_sequences(b, sequences[i].contents, sequence_of({results[i]}));
  }
  return sequences;
}

Items lower_map(Builder& b, NodeView& node) {
  const Subgraph body(node, "body");
  const Dim length = as_sequence(b, node.item(0)).length();
  Items inputs = node.items();
  for (Item& input : inputs) {
    input = unwrap(b, input);
    if (!input.is_sequence) continue;
    b.require_equal(input.contents.length(), length, "the sequences differ in length");
  }
  Items results(body.output_count(), Sequence{});
  if (inputs[0].contents.is_list()) {
    for (std::int64_t i = 0; i < length.value(); ++i) {
      results = map_elements(b, body, inputs, body.captures(), b.symbolic(i), results);
    }
    return results;
  }

  const Layouts layouts = layouts_of(inputs);
  const auto step = [&](Builder& inner, Value index, const Items& state, const Values& given) {
    const std::size_t captures = body.captures().size();
    const Items arguments = from_parts(layouts, sublist(given, captures, given.size() - captures));
    return ItemIteration{
        .state = map_elements(inner, body, arguments, sublist(given, 0, captures), index, state)};
  };
  return iterate_items(b, {.limit = b.symbolic(length),
                           .state = results,
                           .only_grows = std::vector(results.size(), true),
                           .invariants = joined(body.captures(), parts_of(inputs)),
                           .body = step});
}

Items lower_optional(Builder& b, NodeView& node) {
  Item item = unwrap(b, node.optional_item(0));
  const bool is_present = static_cast<bool>(item);
  if (is_present) {
    node.ignore({"type"});
  } else {
    const ValueInfoProto& type = node.value_type("type");
    item.contents.dtype = element_dtype(type);
    item.is_sequence = type.is_sequence;
  }
  item.is_present = b.scalar(DType::boolean, is_present);
  return {item};
}

Values lower_has_element(Builder& b, NodeView& node) {
  const Item item = node.optional_item(0);
  return {item.is_present ? item.is_present : b.scalar(DType::boolean, static_cast<bool>(item))};
}

Items lower_get_element(Builder& b, NodeView& node) { return {unwrap(b, node.item(0))}; }

}  // namespace

OperatorTable sequence_operators() {
  return {
      {"ConcatFromSequence", lower_concat, Halves::kept},
      {"Optional", lower_optional, Halves::kept},
      {"OptionalGetElement", lower_get_element, Halves::kept},
      {"OptionalHasElement", lower_has_element, Halves::kept},
      {"SequenceAt", lower_at, Halves::kept},
      {"SequenceConstruct", lower_construct, Halves::kept},
      {"SequenceEmpty", lower_empty, Halves::kept},
      {"SequenceErase", lower_erase, Halves::kept},
      {"SequenceInsert", lower_insert, Halves::kept},
      {"SequenceLength", lower_length, Halves::kept},
      {"SequenceMap", lower_map, Halves::kept},
      {"SplitToSequence", lower_split, Halves::kept},
  };
}

}  // namespace hardtack::onnx
