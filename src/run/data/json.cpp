#include "run/data/json.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>
#include <tuple>

#include "run/data/cells.h"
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

/// A pass of its own that keeps nothing: a parser with a callback searches a list again for each
/// object that it adds to it.
void refuse_repeated_names(const std::string& text) {
  std::set<std::string> names;
  const auto check = [&](int depth, Json::parse_event_t event, Json& parsed) {
    if (depth == 1 && event == Json::parse_event_t::key && !names.insert(parsed).second) {
      throw UserError("it has the key \"{}\" twice", parsed.get<std::string>())
          .with_hint("remove one");
    }
    return depth == 0;
  };
  std::ignore = Json::parse(text, check, true, true);
}

Json parse(std::string_view bytes) {
  try {
    const std::string text = quote_bare_specials(decode_text(bytes));
    Json document = Json::parse(text, nullptr, true, true);
    if (document.is_object()) refuse_repeated_names(text);
    return document;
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
    const std::string text = value;
    const std::optional<Number> number = parse_cell(text);
    if (number && could_group_thousands(text, ',')) {
      throw UserError("cannot tell whether the comma in \"{}\" marks decimals or thousands", text)
          .with_hint("save the numbers with a decimal point and without thousands separators");
    }
    if (number) return *number;
  }
  if (value.is_object()) {
    throw UserError("found an object where a number belongs")
        .with_hint("a tensor is nested arrays of numbers: to_json(orient=\"values\") in pandas");
  }
  throw UserError("found {:.40} where a number belongs", value.dump())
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

bool is_heading(const Json& row, std::size_t columns) {
  if (row.is_string()) return is_label(row);
  return row.is_array() && std::all_of(row.begin(), row.end(), std::mem_fn(&Json::is_string)) &&
         are_names(row.get<std::vector<std::string>>(), columns);
}

/// The rows of a sheet may begin with a title and the columns' names.
void drop_heading(Json& rows) {
  if (!rows.is_array() || rows.empty() || !rows.back().is_array()) return;
  const auto last = std::prev(rows.end());
  rows.erase(rows.begin(), std::find_if_not(rows.begin(), last, [&](const Json& row) {
               return is_heading(row, last->size());
             }));
}

NamedTensor to_named_tensor(Json& value, const DeclaredInput& input) {
  drop_heading(value);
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
  Json document = parse(bytes);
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
