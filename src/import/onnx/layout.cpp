#include "import/onnx/layout.h"

#include <algorithm>

#include "ops/lists.h"

namespace hardtack::onnx {
namespace {

bool is_empty_list(const Layout& layout) { return layout.ranks && layout.ranks->empty(); }

bool is_tensor(const Layout& layout) { return !layout.is_sequence && !layout.is_optional; }

Layout layout_of(const Item& item) {
  const Sequence& contents = item.contents;
  Layout layout{item.is_sequence, static_cast<bool>(item.is_present), contents.dtype};
  if (!contents.is_empty_list()) layout.shape = shared_shape(contents);
  if (contents.is_list()) {
    layout.ranks.emplace();
    for (const Value x : contents.list) layout.ranks->push_back(x.rank());
  }
  return layout;
}

Layout forget_inner_sizes(Layout layout, const Horizon& horizon) {
  if (!layout.shape) return layout;
  for (std::optional<Dim>& size : *layout.shape) {
    if (size && !horizon.knows(*size)) size.reset();
  }
  return layout;
}

Layout common_layout(const Layout& a, const Layout& b) {
  // The builder knows how plain tensors may differ.
  if (is_tensor(a) && is_tensor(b)) return a;
  if (a.is_sequence != b.is_sequence) {
    throw UserError("a value is a sequence on one path through it, and a tensor on another");
  }
  Layout common = is_empty_list(a) ? b : a;
  common.is_optional = a.is_optional || b.is_optional;
  if (a.ranks != b.ranks) common.ranks.reset();
  if (is_empty_list(a) || is_empty_list(b)) return common;
  if (a.dtype != b.dtype) {
    throw UserError("a value holds {} on one path through it, and {} on another", a.dtype, b.dtype);
  }
  common.shape = common_shape(a.shape, b.shape);
  return common;
}

bool have_same_parts(const Layout& a, const Layout& b) {
  return a.is_optional == b.is_optional && a.ranks == b.ranks && (a.ranks || a.shape == b.shape);
}

}  // namespace

Layouts layouts_of(const Items& items) {
  Layouts layouts;
  for (const Item& item : items) layouts.push_back(layout_of(item));
  return layouts;
}

Values parts_of(const Items& items) {
  Values parts;
  for (const Item& item : items) {
    const Sequence& contents = item.contents;
    if (item.is_present) parts.push_back(item.is_present);
    parts = joined(std::move(parts),
                   contents.is_list() ? contents.list : Values{contents.elements, contents.table});
  }
  return parts;
}

Items from_parts(const Layouts& layouts, const Values& parts) {
  Items items;
  std::size_t next = 0;
  for (const Layout& layout : layouts) {
    Item& item = items.emplace_back(Sequence{.dtype = layout.dtype});
    item.is_sequence = layout.is_sequence;
    if (layout.is_optional) item.is_present = parts.at(next++);
    if (layout.ranks) {
      item.contents.list = sublist(parts, next, layout.ranks->size());
      next += layout.ranks->size();
    } else {
      item.contents.elements = parts.at(next++);
      item.contents.table = parts.at(next++);
      item.contents.shape = layout.shape;
    }
  }
  return items;
}

bool Horizon::knows(const Dim& size) const {
  return std::ranges::all_of(size.symbols(), [&](const Dim& symbol) {
    return symbol.as_atom()->id < first_inner_symbol_;
  });
}

Values SharedLayouts::to_parts(Builder& b, const Items& items) {
  bool has_changed = false;
  for (std::size_t i = 0; i < items.size(); ++i) {
    const Layout own = forget_inner_sizes(layout_of(items[i]), horizon_);
    if (i == layouts_.size()) layouts_.push_back(own);
    const Layout common = common_layout(layouts_[i], own);
    has_changed |= !have_same_parts(common, layouts_[i]);
    layouts_[i] = common;
  }
  if (has_changed) throw Changed();

  Items fitted = items;
  for (std::size_t i = 0; i < items.size(); ++i) {
    const Layout& layout = layouts_[i];
    Item& item = fitted[i];
    if (layout.is_optional && !item.is_present) item.is_present = b.scalar(DType::boolean, 1);
    if (layout.ranks) continue;
    item.contents.dtype = layout.dtype;
    item.contents = pack(b, item.contents, layout.shape);
  }
  return parts_of(fitted);
}

}  // namespace hardtack::onnx
