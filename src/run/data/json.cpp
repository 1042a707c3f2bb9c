#include "run/data/json.h"

#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "run/data/layout.h"
#include "run/data/numbers.h"
#include "run/data/unicode.h"

namespace hardtack {
namespace {

using Json = nlohmann::json;

/// Python writes NaN and Infinity bare, which is not JSON.
std::string quote_bare_specials(std::string_view text) {
  std::string result;
  bool in_string = false;
  while (!text.empty()) {
    std::size_t length = in_string && text.front() == '\\' ? 2 : 1;
    std::string_view quote;
    if (text.front() == '"') in_string = !in_string;
    for (const std::string_view word : {"NaN", "Infinity", "-Infinity"}) {
      if (in_string || !text.starts_with(word)) continue;
      length = word.size();
      quote = "\"";
    }
    result.append(quote).append(text.substr(0, length)).append(quote);
    text.remove_prefix(std::min(length, text.size()));
  }
  return result;
}

Json parse(std::string_view bytes) {
  std::set<std::string> names;
  const auto refuse_repeated_name = [&](int depth, Json::parse_event_t event, Json& parsed) {
    if (depth == 1 && event == Json::parse_event_t::key && !names.insert(parsed).second) {
      throw UserError("it has the key \"{}\" twice", parsed.get<std::string>())
          .with_hint("remove one");
    }
    return true;
  };
  try {
    return Json::parse(quote_bare_specials(decode_text(bytes)), refuse_repeated_name, true, true);
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    throw UserError("it is not valid JSON: {:.200}", message.substr(message.find("] ") + 2))
        .with_hint("write nested arrays, [[1, 2]], or an object of them, {{\"x\": [[1, 2]]}}");
  }
}

Number to_number(const Json& value) {
  if (value.is_number_unsigned()) return value.get<std::uint64_t>();
  if (value.is_number_integer()) return value.get<std::int64_t>();
  if (value.is_number()) return value.get<double>();
  if (value.is_boolean()) return std::int64_t{value.get<bool>()};
  if (value.is_string()) {
    if (const auto number = parse_number(value.get<std::string>())) return *number;
  }
  throw UserError("found {} where a number belongs",
                  value.is_object() ? "an object" : fmt::format("{:.40}", value.dump()))
      .with_hint("a tensor is nested arrays of numbers; write \"NaN\" for a missing value");
}

void flatten(const Json& value, std::span<const std::int64_t> extents,
             std::vector<Number>& numbers) {
  const bool is_regular = extents.empty()
                              ? !value.is_array()
                              : value.is_array() && std::ssize(value) == extents.front();
  if (!is_regular) {
    throw UserError("its arrays are ragged after {} numbers", numbers.size())
        .with_hint("pad the arrays of each level to one length");
  }
  if (extents.empty()) {
    numbers.push_back(to_number(value));
    return;
  }
  for (const Json& element : value) flatten(element, extents.subspan(1), numbers);
}

NamedTensor to_named_tensor(const Json& value, const DeclaredInput& input) {
  Extents extents;
  for (const Json* level = &value; level->is_array(); level = &level->front()) {
    extents.push_back(std::ssize(*level));
    if (std::ssize(extents) > max_rank) {
      throw UserError("its arrays are nested more than {} deep", max_rank);
    }
    if (level->empty()) break;
  }
  std::vector<Number> numbers;
  flatten(value, extents, numbers);
  return {input.name, lay_out_rows(to_tensor(numbers, extents, input.dtype), input)};
}

void append_element(std::string& text, const Tensor& tensor, std::int64_t index) {
  const double value = tensor.double_at(index);
  if (std::isnan(value)) {
    text += "\"NaN\"";
  } else if (std::isinf(value)) {
    text += value > 0 ? "\"Infinity\"" : "\"-Infinity\"";
  } else {
    const std::string digits = format_element(tensor, index);
    text += digits;
    if (is_float(tensor.dtype()) && digits.find_first_of(".e") == std::string::npos) text += ".0";
  }
}

void append_arrays(std::string& text, const Tensor& tensor, int axis, std::int64_t& index) {
  if (axis == tensor.rank()) {
    append_element(text, tensor, index++);
    return;
  }
  text += '[';
  for (std::int64_t i = 0; i < tensor.extents()[axis]; ++i) {
    if (i > 0) text += ", ";
    append_arrays(text, tensor, axis + 1, index);
  }
  text += ']';
}

}  // namespace

NamedTensors decode_json(std::string_view bytes, const InputFinder& find_input) {
  const Json document = parse(bytes);
  if (!document.is_object()) return {to_named_tensor(document, find_input(std::nullopt))};
  NamedTensors tensors;
  for (const auto& item : document.items()) {
    tensors.push_back(to_named_tensor(item.value(), find_input(item.key())));
  }
  return tensors;
}

std::string encode_json(const NamedTensors& tensors) {
  std::string text = "{";
  for (const NamedTensor& named : tensors) {
    text += text.size() > 1 ? ",\n  " : "\n  ";
    text += Json(named.name).dump(-1, ' ', false, Json::error_handler_t::replace) + ": ";
    std::int64_t index = 0;
    append_arrays(text, named.tensor, 0, index);
  }
  return text + "\n}\n";
}

}  // namespace hardtack
