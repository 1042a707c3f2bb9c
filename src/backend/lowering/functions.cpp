#include "backend/lowering/functions.h"

#include <fmt/format.h>

#include "backend/c_names.h"
#include "kernel/c_syntax.h"

namespace hardtack::lowering {
namespace {

using kernel::CWriter;
using kernel::FunctionScope;

/// Stands for the function's name until it is known to be new.
constexpr char name_mark = '@';

}  // namespace

int Functions::add(Function function, const std::set<std::string>& headers) {
  headers_.insert(headers.begin(), headers.end());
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

std::string Functions::print() const {
  CWriter out;
  for (const Function& function : functions_) {
    if (function.launches == 0) continue;
    std::string title =
        function.origin.empty() ? "A copy of an input or a constant" : to_string(function.origin);
    if (function.launches > 1)
      title += fmt::format("; and {} more like it, named in ht_forward", function.launches - 1);
    out.comment(title);
    out.append(function.text);
    out.blank();
  }
  return out.text();
}

Arguments::Arguments(const kernel::Kernel& kernel) : arrays_(kernel.arrays) {
  int inputs = 0;
  for (const kernel::Array& array : arrays_)
    pointers.push_back(array.written ? "out" : fmt::format("in{}", inputs++));
}

void Arguments::print_type(const FunctionScope& scope, const std::vector<std::string>& more,
                           CWriter& out) const {
  out.open("typedef struct");
  for (std::size_t i = 0; i < pointers.size(); ++i)
    out.line("{} {};", pointer_type(i, scope.dialect()), pointers[i]);
  for (std::size_t i = 0; i < scope.sizes().size(); ++i)
    out.line("ht_index {};", FunctionScope::size_name(i));
  for (const std::string& declaration : more) out.line("{};", declaration);
  out.close(" @_args;");
  out.blank();
}

void Arguments::print_locals(const FunctionScope& scope, std::string_view from,
                             std::string_view code, CWriter& out) const {
  for (std::size_t i = 0; i < pointers.size(); ++i) {
    if (!mentions(code, pointers[i])) continue;
    out.line("{0}{1} {2} = {3}{2};", pointer_type(i, scope.dialect()),
             arrays_[i].written ? "" : scope.dialect().read_only, pointers[i], from);
  }
  for (std::size_t i = 0; i < scope.sizes().size(); ++i) {
    const std::string name = FunctionScope::size_name(i);
    if (mentions(code, name)) out.line("const ht_index {0} = {1}{0};", name, from);
  }
}

std::string Arguments::pointer_type(std::size_t position, const kernel::Dialect& dialect) const {
  const kernel::Array& array = arrays_[position];
  return fmt::format("{}{}*", array.written ? "" : "const ", kernel::c_type(array.dtype, dialect));
}

}  // namespace hardtack::lowering
