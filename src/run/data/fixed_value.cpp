#include "run/data/fixed_value.h"

#include <filesystem>

#include "run/data/input_files.h"
#include "run/data/json.h"
#include "run/data/layout.h"
#include "run/data/numbers.h"
#include "support/text.h"

namespace hardtack {
namespace {

std::optional<std::vector<Number>> parse_numbers(const std::string& text) {
  std::vector<Number> numbers;
  if (text.empty()) return numbers;
  for (const std::string& item : split(text, ',')) {
    const std::optional<Number> number = parse_number(item);
    if (!number) return std::nullopt;
    numbers.push_back(*number);
  }
  return numbers;
}

}  // namespace

FixedInput read_fixed_value(const std::string& text, DeclaredInput input) {
  if (input.kind != PortKind::tensor) {
    throw UserError("only a tensor can be fixed, and this is declared as {}", name_of(input.kind))
        .with_hint("give it as data");
  }
  input.role = InputRole::argument;
  if (const std::optional<std::vector<Number>> numbers = parse_numbers(text)) {
    const Extents extents = numbers->size() == 1 ? Extents{} : Extents{std::ssize(*numbers)};
    const Tensor row = to_tensor(*numbers, extents, input.dtype);
    return {input.name, text, fit_to_input(lay_out_rows(row, input), input)};
  }
  if (text.starts_with('[')) {
    const auto the_input = [&](const auto&) -> const DeclaredInput& { return input; };
    return {input.name, text, fit_to_input(decode_json(text, the_input).front().tensor, input)};
  }
  if (std::error_code ignored; !std::filesystem::exists(text, ignored)) {
    throw UserError("that is neither a list of numbers nor a file")
        .with_hint("write it as {0}=0,2, {0}=[[1,0],[0,1]] or {0}=FILE.npy", input.name);
  }
  const std::string argument = input.name + "=" + text;
  return {input.name, std::filesystem::path(text).filename().string(),
          read_inputs({&argument, 1}, {&input, 1}).front().tensor};
}

}  // namespace hardtack
