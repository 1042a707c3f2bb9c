#include "backend/lowering/module.h"

#include "kernel/builder.h"
#include "kernel/transforms.h"

namespace hardtack::lowering {
namespace {

using Space = plan::Buffer::Space;

Dim count_operations(const kernel::Kernel& kernel, const kernel::Block& block) {
  Dim count = 0;
  for (const kernel::Ref ref : block) {
    const kernel::Statement& statement = kernel[ref];
    if (const auto* loop = statement.as<kernel::Loop>()) {
      count += *loop->index.as_atom()->extent * count_operations(kernel, loop->body);
    } else if (statement.as<kernel::Apply>() || statement.as<kernel::Accumulate>() ||
               statement.as<kernel::Gelu>()) {
      count += 1;
    }
  }
  return count;
}

}  // namespace

Module::Module(std::int64_t weights_alignment)
    : weights(weights_alignment),
      weights_buffer_(add_buffer({Space::weights})),
      seed_(add_buffer({Space::seed})) {
  program.threads = Dim::symbol("threads", {1, std::numeric_limits<std::int32_t>::max()}, 1);
  program.state_room = Dim::symbol("state_room", {0, std::numeric_limits<std::int32_t>::max()}, 0);
}

plan::BufferId Module::add_buffer(plan::Buffer buffer) {
  program.buffers.push_back(std::move(buffer));
  return static_cast<plan::BufferId>(program.buffers.size()) - 1;
}

Location Module::declare(const TensorType& type) {
  const Space space = program.is_known_at_entry(type.shape) ? Space::planned : Space::heap;
  return {{add_buffer({space, type.bytes()}), 0}, row_major_strides(type.shape)};
}

void Module::reserve(const Location& location) {
  const plan::BufferId buffer = location.start.buffer;
  if (program.buffers[buffer].space == Space::heap)
    program.steps.push_back({plan::Reserve{buffer}});
}

Location Module::allocate(const TensorType& type) {
  Location location = declare(type);
  reserve(location);
  return location;
}

plan::Pointer Module::add_weights(Value value, const std::optional<Packing>& packing) {
  return {weights_buffer_, weights.add(value, packing)};
}

void Module::launch_loops(std::string_view kind, kernel::Kernel kernel, plan::Launch launch,
                          const Origin& origin) {
  if (kernel.body.empty()) return;
  launch.operations = count_operations(kernel, kernel.body);
  kernel::collapse_loops(kernel);
  schedule(kind, std::move(kernel), launch, origin);
  program.steps.push_back({std::move(launch), origin});
}

void Module::copy(const TensorType& type, const Location& from, const Location& to,
                  const Origin& origin) {
  if (from == to || element_count(type.shape) == 0) return;
  kernel::KernelBuilder builder;
  const kernel::Index index = kernel::fresh_index(type.shape);
  const kernel::Access source{builder.add_array({type.dtype}),
                              kernel::address_of(index, from.strides)};
  const kernel::Access copy{builder.add_array({type.dtype, true}),
                            kernel::address_of(index, to.strides)};
  const auto body =
      builder.open(kernel::KernelBuilder::outermost, kernel::ranges_over(index), true);
  builder.add_in(
      body, {kernel::Store{copy}, type.dtype, {builder.add({kernel::Load{source}, type.dtype})}});
  builder.close(body, kernel::KernelBuilder::outermost);
  launch_loops(
      "copy", std::move(builder).finish(),
      {.pointers = {from.start, to.start}, .result = type, .bytes_moved = 2 * type.bytes()},
      origin);
}

bool is_dense(const Location& location, const Shape& shape) {
  const Shape dense = row_major_strides(shape);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] != 1 && location.strides[axis] != dense[axis]) return false;
  }
  return true;
}

Location part_of(const Location& whole, DType dtype, const kernel::Index& index) {
  Location part = whole;
  part.start.offset +=
      kernel::address_of(index, whole.strides) * static_cast<std::int64_t>(size_of(dtype));
  return part;
}

}  // namespace hardtack::lowering
