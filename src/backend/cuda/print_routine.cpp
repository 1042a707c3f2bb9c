#include "backend/cuda/print_routine.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <utility>

#include "backend/c_names.h"
#include "kernel/c_syntax.h"

namespace hardtack::cuda {
namespace {

using kernel::CWriter;
using kernel::FunctionScope;

std::string instance_of(const std::string& name, const std::vector<std::string>& arguments) {
  return arguments.empty() ? name : fmt::format("{}<{}>", name, fmt::join(arguments, ", "));
}

/// Whether what lies next to the first result in memory is the next row, as in planes of channels.
bool has_adjacent_rows(const RoutineCall& call, const Dim& address) {
  const auto step_along = [&](const Dim& axis) {
    const Dim origin = address.substitute(call.row, 0).substitute(call.column, 0);
    const Dim next = address.substitute(axis, 1).substitute(call.row, 0).substitute(call.column, 0);
    return next - origin;
  };
  return step_along(call.row).typical() == 1 && step_along(call.column) != 1;
}

/// The epilogue gives its result and the place for it, and leaves storing to the routine.
void print_epilogue(const RoutineCall& call, kernel::Kernel epilogue,
                    std::vector<std::string> arrays, FunctionScope& scope, CWriter& out) {
  kernel::Access& store = epilogue[epilogue.body.back()].as<kernel::Store>()->to;
  const Dim address = std::exchange(store.address, 0);
  const std::string output = std::exchange(arrays[store.array], "result");
  const std::string_view type = kernel::c_type(epilogue.arrays[store.array].dtype);

  out.open("const auto finish = [=](ht_index row, ht_index column, float value)");
  out.line("(void)row, (void)column, (void)value;");
  out.line("{} result[1];", type);
  kernel::print_body(epilogue, arrays, scope, out);
  out.line("return ht_result<{}>{{&{}[{}], result[0]}};", type, output, scope.print(address));
  out.close(";");
  out.line("const ht_epilogue<decltype(finish), {}> epilogue = {{finish}};",
           has_adjacent_rows(call, address));
}

void print_problem(const RoutineCall& call, const std::vector<std::string>& arrays,
                   FunctionScope& scope, CWriter& out) {
  out.line("{} problem = {{}};", instance_of(call.function + "_problem", call.types));
  for (std::size_t i = 0; i < call.operands.size(); ++i) {
    const Dim& offset = call.operands[i].address.offset;
    out.line("problem.{} = {}{};", call.operands[i].field, arrays[i],
             offset == 0 ? "" : " + (" + scope.print(offset) + ")");
  }
  for (const auto& [field, size] : call.sizes)
    out.line("problem.{} = {};", field, scope.print(size));
  for (const auto& [field, factor] : call.factors) {
    const double value[] = {factor};
    out.line("problem.{} = {};", field,
             kernel::c_literal(Tensor::from_doubles(DType::f32, {}, value), scope.dialect()));
  }
}

}  // namespace

lowering::Instance add_routine(const RoutineCall& call, kernel::Kernel epilogue,
                               const Origin& origin, lowering::Functions& functions) {
  const lowering::Arguments arguments(epilogue);
  FunctionScope scope(kernel::cuda_c());
  scope.include("cuda/kernels/epilogue.h");
  scope.include(call.header);
  scope.name_local(call.batch, "batch");
  scope.name_local(call.row, "row");
  scope.name_local(call.column, "column");

  CWriter work(1);
  print_epilogue(call, std::move(epilogue), arguments.pointers, scope, work);
  print_problem(call, arguments.pointers, scope, work);
  CWriter body(1);
  const bool is_batched = call.batches != 1;
  if (is_batched) body.line("const unsigned blocks = (unsigned)({});", scope.print(call.blocks));
  if (mentions(work.text(), "batch"))
    body.line("const ht_index batch = {};", is_batched ? "blockIdx.x / blocks" : "0");
  body.append(work.text());
  body.line("{}(problem, blockIdx.x{}, epilogue);",
            instance_of(call.function, call.template_arguments), is_batched ? " % blocks" : "");

  CWriter out;
  arguments.print_type(scope, {}, out);
  out.line("enum {{ @_threads = {} }};", call.threads);
  out.blank();
  out.open("static __global__ void __launch_bounds__(@_threads{}) @(const @_args args)",
           call.resident_blocks ? fmt::format(", {}", *call.resident_blocks) : "");
  arguments.print_locals(scope, "args.", body.text(), out);
  out.append(body.text());
  out.close();

  const std::string kind =
      call.kind.empty() ? call.function.substr(std::string_view("ht_").size()) : call.kind;
  return {functions.add({"", kind, arguments.pointers, out.text(), origin}, scope.headers()),
          scope.sizes()};
}

}  // namespace hardtack::cuda
