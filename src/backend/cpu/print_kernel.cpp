#include "backend/cpu/print_kernel.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "backend/c_names.h"
#include "kernel/c_syntax.h"
#include "kernel/index.h"
#include "kernel/print_c.h"

namespace hardtack::cpu {
namespace {

using kernel::CWriter;
using kernel::FunctionScope;
using lowering::Arguments;

/// The locals that `code` needs, and a mark on the parameters that it does not use.
void print_locals(const Arguments& arguments, const FunctionScope& scope, std::string_view code,
                  std::initializer_list<std::string_view> parameters, CWriter& out) {
  arguments.print_locals(scope, "args->", code, out);
  std::vector<std::string> unused;
  for (const std::string_view name : parameters) {
    if (!mentions(code, name)) unused.push_back(fmt::format("(void){}", name));
  }
  if (!unused.empty()) out.line("{};", fmt::join(unused, ", "));
}

void open_kernel(CWriter& out) {
  out.open("static void @(const void* arguments, ht_index begin, ht_index end, void* scratch)");
  out.line("const @_args* args = arguments;");
}

void print_problem(const RoutineCall& call, const Arguments& arguments, FunctionScope& scope,
                   CWriter& out) {
  const Routine& routine = call.routine;
  out.open("const {}_problem problem =", routine.function);
  for (std::size_t i = 0; i < routine.operands.size(); ++i) {
    const Dim& offset = call.operands[i].offset;
    out.line(".{} = {}{},", routine.operands[i], arguments.pointers[i],
             offset == 0 ? "" : " + (" + scope.print(offset) + ")");
  }
  for (const auto& [field, size] : routine.sizes) out.line(".{} = {},", field, scope.print(size));
  for (const auto& [field, factor] : routine.factors)
    out.line(".{} = {},", field, kernel::c_literal(factor));
  out.close(";");
}

void print_call(const RoutineCall& call, const Arguments& arguments, FunctionScope& scope,
                CWriter& out) {
  out.line("{}@_args local = *args;", call.batches == 1 ? "const " : "");
  if (call.batches == 1) {
    print_problem(call, arguments, scope, out);
    out.line("{}(&problem, begin, end, scratch, @_epilogue, &local);", call.routine.function);
    return;
  }
  out.line("const ht_index tiles = {};", scope.print(call.routine.tiles));
  out.open("for (ht_index batch = begin / tiles; batch * tiles < end; ++batch)");
  print_problem(call, arguments, scope, out);
  out.line("const ht_index first = ht_max(begin - batch * tiles, 0);");
  out.line("const ht_index last = ht_min(end - batch * tiles, tiles);");
  out.line("local.batch = batch;");
  out.line("{}(&problem, first, last, scratch, @_epilogue, &local);", call.routine.function);
  out.close();
}

/// Asks for what the epilogue will read and write at a later result, in each array whose rows it
/// walks along.
void print_prefetches(const RoutineCall& call, const Lookahead& ahead,
                      const kernel::Kernel& epilogue, const Arguments& arguments,
                      FunctionScope& scope, CWriter& out) {
  for (const kernel::Ref ref : epilogue.body) {
    kernel::Statement statement = epilogue[ref];
    const kernel::Access* access = kernel::access_of(statement);
    if (access == nullptr) continue;
    const auto affine = kernel::as_affine(access->address, {call.row, call.column});
    if (!affine || affine->strides[0] == 0 || affine->strides[1] != 1) continue;
    out.line("HT_PREFETCH_AHEAD(&{}[{}], {}, column);", arguments.pointers[access->array],
             scope.print(access->address),
             scope.print(affine->strides[0] * ahead.rows + ahead.columns));
  }
}

}  // namespace

Instance add_loops(std::string_view kind, const kernel::Kernel& kernel,
                   const kernel::Tiling& tiling, const Origin& origin, Functions& functions) {
  const Arguments arguments(kernel);
  FunctionScope scope;
  scope.name_local(tiling.begin, "begin");
  scope.name_local(tiling.end, "end");
  CWriter body(1);
  kernel::print_body(kernel, arguments.pointers, scope, body);

  CWriter out;
  arguments.print_type(scope, {}, out);
  open_kernel(out);
  print_locals(arguments, scope, body.text(), {"begin", "end", "scratch"}, out);
  out.append(body.text());
  out.close();

  return {functions.add({"", std::string(kind), arguments.pointers, out.text(), origin},
                        scope.headers()),
          scope.sizes()};
}

Instance add_routine(const RoutineCall& call, const kernel::Kernel& epilogue, const Origin& origin,
                     Functions& functions) {
  const Arguments arguments(epilogue);
  FunctionScope scope;
  scope.name_local(call.batch, "batch");
  scope.name_local(call.row, "row");
  scope.name_local(call.column, "column");
  CWriter finish(1);
  kernel::print_epilogue(epilogue, call.column, arguments.pointers, scope, finish);
  if (const auto& ahead = call.routine.lookahead) {
    print_prefetches(call, *ahead, epilogue, arguments, scope, finish);
  }
  CWriter body(1);
  print_call(call, arguments, scope, body);

  CWriter out;
  std::vector<std::string> more;
  if (call.batches != 1) more.emplace_back("ht_index batch");
  arguments.print_type(scope, more, out);
  out.line("HT_INLINE void @_epilogue(");
  out.open(
      "    const void* arguments, ht_index row, ht_index column, ht_index count, ht_vec value)");
  out.line("const @_args* args = arguments;");
  if (mentions(finish.text(), "batch")) out.line("const ht_index batch = args->batch;");
  print_locals(arguments, scope, finish.text(), {"row", "column"}, out);
  out.append(finish.text());
  out.close();
  out.blank();
  open_kernel(out);
  print_locals(arguments, scope, body.text(), {}, out);
  out.append(body.text());
  out.close();

  scope.include(call.routine.header);
  const std::string kind = call.routine.function.substr(std::string_view("ht_").size());
  return {functions.add({"", kind, arguments.pointers, out.text(), origin}, scope.headers()),
          scope.sizes()};
}

}  // namespace hardtack::cpu
