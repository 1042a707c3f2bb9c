// Turns nodes of a graph into kernels. Asking for an element of a value asks for the elements that
// it reads, and so on back to values that are in memory: whatever lies between is thereby fused.
#pragma once

#include <map>
#include <set>

#include "kernel/builder.h"

namespace hardtack::kernel {

/// A value in one of a kernel's arrays.
struct View {
  int array = 0;
  Shape strides;
};

/// What the back end knows of where values are.
class Memory {
 public:
  virtual ~Memory() = default;

  /// Its value, if it is a constant of one element.
  virtual std::optional<Tensor> scalar(Value value) = 0;
  /// Where it is, if it is to be loaded rather than computed. May add an array to the kernel.
  virtual std::optional<View> find(Value value, KernelBuilder& builder) = 0;
};

/// Builds one kernel: call one write_ method, then finish the KernelBuilder.
class GraphLowering {
 public:
  GraphLowering(KernelBuilder& builder, Memory& memory) : builder_(builder), memory_(memory) {}

  void write_elements(Value value, const View& to);
  void write_fill(Value scalar, const Shape& shape, const View& to);
  void write_prefix_scan(const Node& scan, const View& to);
  /// The updates alone: `to` holds the first operand already.
  void write_scatter(const Node& scatter, const View& to);
  /// The first `wanted` positions of each row. The keys are in memory.
  void write_sort(const Node& sort, const Dim& wanted, const View& to);

  /// One element's way from a routine to memory. `chain` is the routine's node and then the nodes
  /// that follow it, and `index` is the element's place in the routine's result.
  void write_epilogue(const std::vector<const Node*>& chain, Index index, const View& to);

  /// The nodes that the kernel computes, in graph order.
  std::vector<const Node*> nodes() const;

 private:
  Ref element(Value value, const Index& index);
  Ref compute(const Node& node, const Index& index);
  Ref compute_reduction(const Node& node, const Index& index, const Reads& reads);
  Ref pick(const std::vector<Dim>& elements, const Dim& position);
  Ref convert(Ref value, DType to);
  void store(KernelBuilder::Scope scope, const View& to, const Index& index, Ref value,
             std::optional<ScalarOp> combine = {});

  KernelBuilder& builder_;
  Memory& memory_;
  std::map<std::pair<Value, Index>, Ref> elements_;
  std::map<Value, Ref> in_epilogue_;
  std::set<Value> computed_;
};

}  // namespace hardtack::kernel
