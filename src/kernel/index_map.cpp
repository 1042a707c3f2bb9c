#include "kernel/index_map.h"

#include "ops/composites.h"

namespace hardtack::kernel {
namespace {

class ReadFinder {
 public:
  ReadFinder(const Node& node, const Index& index) : node_(node), index_(index) {}

  Reads find() && {
    reads_.operands.assign(node_.operands.size(), index_);
    std::visit(*this, node_.op);
    return std::move(reads_);
  }

  /// Element by element, unless an overload says otherwise.
  template <typename Attributes>
  void operator()(const Attributes&) {}

  void operator()(const op::Reshape&) {
    reads_.operands[0] = reshape_index(index_, node_.results[0].shape, shape(0));
  }

  void operator()(const op::Transpose& o) {
    for (std::size_t i = 0; i < index_.size(); ++i)
      reads_.operands[0][o.permutation[i]] = index_[i];
  }

  void operator()(const op::Broadcast&) {
    for (std::size_t i = 0; i < index_.size(); ++i) {
      // A stride of 0 for an axis of size 1, and of 1 for any larger.
      if (shape(0)[i] != node_.results[0].shape[i])
        reads_.operands[0][i] *= min(shape(0)[i] - 1, 1);
    }
  }

  void operator()(const op::Slice& o) {
    for (std::size_t i = 0; i < index_.size(); ++i) {
      reads_.operands[0][i] = o.starts[i] + index_[i] * o.steps[i];
    }
  }

  void operator()(const op::Gather& o) {
    const auto first = index_.begin() + o.axis;
    const auto last = first + std::ssize(shape(1));
    reads_.chosen = Dim::index("i", shape(0)[o.axis]);
    reads_.operands[0].assign(index_.begin(), first);
    reads_.operands[0].push_back(*reads_.chosen);
    reads_.operands[0].insert(reads_.operands[0].end(), last, index_.end());
    reads_.operands[1].assign(first, last);
  }

  void operator()(const op::Reduce& o) {
    for (const int axis : o.axes) reads_.operands[0][axis] = loop_over(shape(0)[axis]);
  }

  void operator()(const op::WindowReduce& o) {
    for (std::size_t axis = 0; axis < index_.size(); ++axis) slide(o.windows[axis], axis);
  }

  void operator()(const op::MatMul&) {
    const Dim depth = loop_over(shape(0).back());
    reads_.operands[0].back() = depth;
    reads_.operands[1][index_.size() - 2] = depth;
  }

  void operator()(const op::Conv& o) {
    Index& weights = reads_.operands[1];
    for (std::size_t i = 0; i < o.windows.size(); ++i) weights[i + 2] = slide(o.windows[i], i + 1);
    weights[0] = index_.back();
    weights[1] = loop_over(shape(1)[1]);
    const Dim group = floor_div(index_.back(), floor_div(shape(1)[0], o.groups));
    reads_.operands[0].back() = group * shape(1)[1] + weights[1];
  }

 private:
  const Shape& shape(int operand) const { return node_.operands[operand].shape(); }

  Dim loop_over(const Dim& count) {
    if (count == 1) return 0;
    reads_.loops.push_back({Dim::index("i", count), 0, count});
    return reads_.loops.back().index;
  }

  /// Loops over the cells of a window that lie inside the first operand, and gives the cell.
  Dim slide(const Window& window, std::size_t axis) {
    const Dim& size = shape(0)[axis];
    const Dim first = index_[axis] * window.stride - window.padding;
    const Dim last_of_all = (node_.results[0].shape[axis] - 1) * window.stride - window.padding +
                            (window.size - 1) * window.dilation;
    const Dim begin =
        provably_le(window.padding, 0) ? 0 : max(0, ceil_div(-first, window.dilation));
    const Dim end = provably_lt(last_of_all, size)
                        ? window.size
                        : min(window.size, ceil_div(size - first, window.dilation));
    Dim cell = 0;
    if (begin != 0 || end != 1) {
      cell = Dim::index("i", window.size);
      reads_.loops.push_back({cell, begin, end});
    }
    reads_.operands[0][axis] = first + cell * window.dilation;
    return cell;
  }

  const Node& node_;
  const Index& index_;
  Reads reads_;
};

}  // namespace

bool has_index_map(const Node& node) {
  return is_free(node) || is_reduction(node) || is_exact_gelu(node) || node.as<op::Elementwise>() ||
         node.as<op::Cast>() || node.as<op::Bitcast>() || node.as<op::Gather>();
}

bool is_free(const Node& node) {
  return is_view(node) || node.as<op::Iota>() || node.as<op::Symbolic>();
}

bool is_reduction(const Node& node) {
  return node.as<op::Reduce>() || node.as<op::WindowReduce>() || node.as<op::MatMul>() ||
         node.as<op::Conv>();
}

bool is_exact_gelu(const Node& node) {
  return is_composite(node, composite_name::gelu) &&
         attribute_of<std::int64_t>(node, "tanh") == 0 && node.results[0].dtype == DType::f32;
}

Reads reads_of(const Node& node, const Index& index) {
  HT_ASSERT(has_index_map(node));
  return ReadFinder(node, index).find();
}

Index forward_index(const Node& view, const Index& index) {
  const auto* transpose = view.as<op::Transpose>();
  if (transpose == nullptr) {
    return reshape_index(index, view.operands[0].shape(), view.results[0].shape);
  }
  Index result;
  for (const int axis : transpose->permutation) result.push_back(index[axis]);
  return result;
}

}  // namespace hardtack::kernel
