#pragma once

#include "backend/lowering/storage.h"
#include "kernel/from_graph.h"

namespace hardtack::lowering {

/// One kernel in the making, with the launch that will give it its arrays.
class Draft : private kernel::Memory {
 public:
  Draft(const Constants& constants, Storage& storage, const TensorType& result);

  int add_array(kernel::Array array, const plan::Pointer& pointer);
  kernel::View add_result(const Location& location);

  /// Views are left out where there is more to say: most are only changes of layout.
  Origin origin() const;
  /// "reduce", "elementwise"...
  std::string_view kind() const;

  kernel::KernelBuilder builder;
  kernel::GraphLowering lowering;
  plan::Launch launch;

 private:
  std::optional<Tensor> scalar(Value value) override;
  std::optional<kernel::View> find(Value value, kernel::KernelBuilder& builder) override;

  const Constants& constants_;
  Storage& storage_;
  std::map<Value, kernel::View> views_;
};

}  // namespace hardtack::lowering
