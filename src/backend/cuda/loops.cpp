#include "backend/cuda/loops.h"

#include "backend/c_names.h"
#include "kernel/threads.h"
#include "kernel/transforms.h"

namespace hardtack::cuda {
namespace {

kernel::GpuSize size_of(const Gpu& gpu) {
  // The Nano and the TX2 have only half the usual registers for a block.
  return {gpu.multiprocessors, gpu.capabilities.front() < 70 ? 512 : 1024};
}

}  // namespace

void schedule_loops(std::string_view kind, kernel::Kernel kernel, const Origin& origin,
                    const Gpu& gpu, lowering::Functions& functions, plan::Launch& launch) {
  const kernel::Deal deal = kernel::choose_deal(kernel, size_of(gpu));
  const kernel::Grid grid = kernel::deal_to_threads(kernel, deal);
  kernel::split_long_sums(kernel);
  kernel::preload_rows(kernel, deal);

  const lowering::Arguments arguments(kernel);
  kernel::FunctionScope scope(kernel::cuda_c());
  scope.name_local(grid.block, "block");
  scope.name_local(grid.thread, "thread");
  kernel::CWriter body(1);
  kernel::print_body(kernel, arguments.pointers, scope, body);

  kernel::CWriter out;
  arguments.print_type(scope, {}, out);
  out.line("enum {{ @_threads = {} }};", deal.threads);
  out.blank();
  out.open("static __global__ void __launch_bounds__(@_threads) @(const @_args args)");
  if (kernel::has_narrow_indices(kernel) && mentions(body.text(), "ht_index"))
    out.line("typedef int32_t ht_index; /* No index here needs more. */");
  arguments.print_locals(scope, "args.", body.text(), out);
  if (mentions(body.text(), "block")) out.line("const ht_index block = blockIdx.x;");
  if (mentions(body.text(), "thread")) out.line("const ht_index thread = threadIdx.x;");
  out.append(body.text());
  out.close();

  launch.function = functions.add({"", std::string(kind), arguments.pointers, out.text(), origin},
                                  scope.headers());
  launch.sizes = scope.sizes();
  launch.tiles = grid.blocks;
}

}  // namespace hardtack::cuda
