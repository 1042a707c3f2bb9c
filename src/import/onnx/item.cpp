#include "import/onnx/item.h"

namespace hardtack::onnx {

Item unwrap(Builder& b, const Item& item) {
  if (!item.is_present) return item;
  constexpr const char* message = "an optional that is needed is absent";
  const bool has_no_tensor = !item.is_sequence && item.contents.is_empty_list();
  if (has_no_tensor || known_splat(item.is_present) == 0.0) throw NoSuchElement("{}", message);
  b.require_all(item.is_present, message);
  if (item.is_sequence) return item.contents;
  return element_at(b, item.contents, b.symbolic(0));
}

Value as_tensor(Builder& b, const Item& item) {
  if (item.is_sequence) {
    throw UserError("found a sequence where a tensor is needed")
        .with_hint("take a tensor out of it with SequenceAt or ConcatFromSequence");
  }
  return item ? unwrap(b, item).contents.list[0] : Value{};
}

Values as_tensors(Builder& b, const Items& items) {
  Values tensors;
  for (const Item& item : items) tensors.push_back(as_tensor(b, item));
  return tensors;
}

Sequence as_sequence(Builder& b, const Item& item) {
  if (!item.is_sequence) throw UserError("found a tensor where a sequence is needed");
  return unwrap(b, item).contents;
}

}  // namespace hardtack::onnx
