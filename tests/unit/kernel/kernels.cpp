#include "kernels.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>

#include "kernel/transforms.h"

namespace hardtack::kernel {
namespace {

/// Only inputs are in memory.
class Inputs : public Memory {
  std::optional<Tensor> scalar(Value) override { return std::nullopt; }
  std::optional<View> find(Value value, KernelBuilder& builder) override {
    if (value.as<op::Input>() == nullptr) return std::nullopt;
    if (!arrays_.contains(value)) arrays_[value] = builder.add_array({value.dtype()});
    return View{arrays_[value], row_major_strides(value.shape())};
  }

  std::map<Value, int> arrays_;
};

}  // namespace

Kernel scalar_kernel(Value value) {
  KernelBuilder builder;
  Inputs memory;
  GraphLowering lowering(builder, memory);
  const View to{builder.add_array({value.dtype(), true}), row_major_strides(value.shape())};
  if (value.as<op::PrefixScan>()) {
    lowering.write_prefix_scan(*value.node, to);
  } else if (value.as<op::Scatter>()) {
    lowering.write_scatter(*value.node, to);
  } else {
    lowering.write_elements(value, to);
  }
  Kernel kernel = std::move(builder).finish();
  collapse_loops(kernel);
  return kernel;
}

std::string outline(const Kernel& kernel, const Block& block) {
  std::vector<std::string> parts;
  for (const Ref ref : loops_in(kernel, block)) {
    const Loop& loop = *kernel[ref].as<Loop>();
    const std::string inner = outline(kernel, loop.body);
    parts.push_back(fmt::format("{}{}{}", loop.end, loop.lanes > 1 ? "v" : "",
                                inner.empty() ? "" : "(" + inner + ")"));
  }
  return fmt::format("{}", fmt::join(parts, " "));
}

}  // namespace hardtack::kernel
