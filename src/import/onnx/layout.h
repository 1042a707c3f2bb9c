// How items pass into and out of a body, which takes and gives only tensors.
#pragma once

#include <cstdint>
#include <exception>
#include <optional>
#include <vector>

#include "import/onnx/item.h"

namespace hardtack::onnx {

/// All of an item but its values.
struct Layout {
  bool is_sequence = false;
  bool is_optional = false;
  DType dtype = DType::f32;
  /// Of each element, if they are a list.
  std::optional<std::vector<int>> ranks;
  SharedShape shape;
};

using Layouts = std::vector<Layout>;

Layouts layouts_of(const Items& items);
/// The values that the items are made of.
Values parts_of(const Items& items);
Items from_parts(const Layouts& layouts, const Values& parts);

/// Tells the sizes that exist when it is made from those that a later body binds for itself.
class Horizon {
 public:
  bool knows(const Dim& size) const;

 private:
  /// Symbols are numbered by age.
  std::uint64_t first_inner_symbol_ = Dim::symbol("marker", {0, 1}, 0).as_atom()->id;
};

/// The items that both branches of an If give, or that every pass of a Loop carries. They share the
/// tightest layouts that fit them all, which are found by trying.
class SharedLayouts {
 public:
  /// What has been written with the old layouts must be written again.
  struct Changed : std::exception {};

  /// The parts of the items. Throws Changed if the layouts had to widen for them.
  Values to_parts(Builder& b, const Items& items);
  Items to_items(const Values& parts) const { return from_parts(layouts_, parts); }

 private:
  Horizon horizon_;
  Layouts layouts_;
};

}  // namespace hardtack::onnx
