#include "backend/cpu/functions.h"

#include <fmt/ranges.h>

#include "backend/c_names.h"
#include "kernel/index.h"
#include "kernel/print_c.h"

namespace hardtack::cpu {
namespace {

using kernel::CWriter;
using kernel::FunctionScope;

/// Stands for the function's name until it is known to be new.
constexpr char name_mark = '@';

/// The arguments of one function.
class Arguments {
 public:
  explicit Arguments(const kernel::Kernel& kernel) : arrays_(kernel.arrays) {
    int inputs = 0;
    for (const kernel::Array& array : arrays_) {
      pointers.push_back(array.written ? "out" : fmt::format("in{}", inputs++));
    }
  }

  void print_type(const FunctionScope& scope, bool with_batch, CWriter& out) const {
    out.open("typedef struct");
    for (std::size_t i = 0; i < pointers.size(); ++i)
      out.line("{} {};", pointer_type(i), pointers[i]);
    for (std::size_t i = 0; i < scope.sizes().size(); ++i)
      out.line("ht_index {};", FunctionScope::size_name(i));
    if (with_batch) out.line("ht_index batch;");
    out.close(" @_args;");
    out.blank();
  }

  /// A local for each argument that `code` uses, which tells the C compiler that stores leave the
  /// arguments alone. Parameters that it does not use are marked so.
  void print_locals(const FunctionScope& scope, std::string_view code,
                    std::initializer_list<std::string_view> parameters, CWriter& out) const {
    for (std::size_t i = 0; i < pointers.size(); ++i) {
      if (mentions(code, pointers[i]))
        out.line("{0} {1} = args->{1};", pointer_type(i), pointers[i]);
    }
    for (std::size_t i = 0; i < scope.sizes().size(); ++i) {
      const std::string name = FunctionScope::size_name(i);
      if (mentions(code, name)) out.line("const ht_index {0} = args->{0};", name);
    }
    std::vector<std::string> unused;
    for (const std::string_view name : parameters) {
      if (!mentions(code, name)) unused.push_back(fmt::format("(void){}", name));
    }
    if (!unused.empty()) out.line("{};", fmt::join(unused, ", "));
  }

  std::vector<std::string> pointers;

 private:
  std::string pointer_type(std::size_t i) const {
    return fmt::format("{}{}*", arrays_[i].written ? "" : "const ",
                       kernel::c_type(arrays_[i].dtype));
  }

  const std::vector<kernel::Array>& arrays_;
};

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

Instance Functions::add_loops(std::string_view kind, const kernel::Kernel& kernel,
                              const kernel::Tiling& tiling, const Origin& origin) {
  const Arguments arguments(kernel);
  FunctionScope scope;
  scope.name_local(tiling.begin, "begin");
  scope.name_local(tiling.end, "end");
  CWriter body(1);
  kernel::print_body(kernel, arguments.pointers, scope, body);

  CWriter out;
  arguments.print_type(scope, false, out);
  open_kernel(out);
  arguments.print_locals(scope, body.text(), {"begin", "end", "scratch"}, out);
  out.append(body.text());
  out.close();

  headers_.insert(scope.headers().begin(), scope.headers().end());
  return {add({"", std::string(kind), arguments.pointers, out.text(), origin}), scope.sizes()};
}

Instance Functions::add_routine(const RoutineCall& call, const kernel::Kernel& epilogue,
                                const Origin& origin) {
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
  arguments.print_type(scope, call.batches != 1, out);
  out.line("HT_INLINE void @_epilogue(");
  out.open(
      "    const void* arguments, ht_index row, ht_index column, ht_index count, ht_vec value)");
  out.line("const @_args* args = arguments;");
  if (mentions(finish.text(), "batch")) out.line("const ht_index batch = args->batch;");
  arguments.print_locals(scope, finish.text(), {"row", "column"}, out);
  out.append(finish.text());
  out.close();
  out.blank();
  open_kernel(out);
  arguments.print_locals(scope, body.text(), {}, out);
  out.append(body.text());
  out.close();

  headers_.insert(call.routine.header);
  headers_.insert(scope.headers().begin(), scope.headers().end());
  const std::string kind = call.routine.function.substr(std::string_view("ht_").size());
  return {add({"", kind, arguments.pointers, out.text(), origin}), scope.sizes()};
}

int Functions::add_printed(Function function, std::string header) {
  headers_.insert(std::move(header));
  return add(std::move(function));
}

int Functions::add(Function function) {
  const auto [known, is_new] = by_text_.try_emplace(function.text, functions_.size());
  if (is_new) {
    function.name = fmt::format("{}_{}", function.kind, functions_.size());
    function.text.clear();
    for (const char c : known->first)
      function.text += c == name_mark ? function.name : std::string(1, c);
    functions_.push_back(std::move(function));
  }
  ++functions_[known->second].launches;
  return known->second;
}

}  // namespace hardtack::cpu
