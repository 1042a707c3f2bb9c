#include "run/data/layout.h"

#include <fmt/ranges.h>

#include <algorithm>

namespace hardtack {
namespace {

bool is_dynamic(std::int64_t extent) { return extent < 0; }

Extents without_ones(Extents extents) {
  std::erase(extents, 1);
  return extents;
}

/// [rows, numbers] as [rows, ...], where the input fixes every axis of a sample.
std::optional<Extents> one_sample_per_row(const Extents& extents, const DeclaredInput& input) {
  Extents shape = *input.extents;
  if (extents.empty() || extents.size() > 2 || shape.empty()) return std::nullopt;
  if (std::any_of(shape.begin() + 1, shape.end(), is_dynamic)) return std::nullopt;
  if (element_count(std::span(shape).subspan(1)) != extents.back()) return std::nullopt;
  shape.front() = extents.size() == 2 ? extents.front() : 1;
  return takes_shape(input, shape) ? std::optional(shape) : std::nullopt;
}

/// One row or one column, as all the elements of an input that leaves no doubt where they go.
std::optional<Extents> whole_input(const Extents& extents, const DeclaredInput& input) {
  if (without_ones(extents).size() > 1) return std::nullopt;
  const std::int64_t count = element_count(extents);
  Extents shape = *input.extents;
  const bool is_one_dynamic_run = without_ones(shape) == Extents{-1};
  std::replace_if(shape.begin(), shape.end(), is_dynamic, is_one_dynamic_run ? count : 1);
  return element_count(shape) == count ? std::optional(shape) : std::nullopt;
}

/// Nested arrays cannot show the axes behind an empty one.
std::optional<Extents> empty_input(Extents extents, const DeclaredInput& input) {
  if (element_count(extents) != 0) return std::nullopt;
  while (extents.size() < input.extents->size()) {
    extents.push_back(std::max<std::int64_t>((*input.extents)[extents.size()], 0));
  }
  return takes_shape(input, extents) ? std::optional(extents) : std::nullopt;
}

std::optional<Extents> shape_for_rows(const Extents& extents, const DeclaredInput& input) {
  if (takes_shape(input, extents)) return extents;
  std::optional<Extents> shape = empty_input(extents, input);
  if (!shape) shape = with_leading_ones(extents, input);
  if (!shape) shape = one_sample_per_row(extents, input);
  if (!shape) shape = whole_input(extents, input);
  return shape;
}

}  // namespace

std::string describe_type(const DeclaredInput& input) {
  if (is_packed(input.kind)) {
    return fmt::format("{} of {}", name_of(input.kind),
                       describe_type({input.name, input.dtype, input.extents, input.labels}));
  }
  if (!input.extents) return fmt::format("{} of any shape", input.dtype);
  std::vector<std::string> axes;
  for (std::size_t axis = 0; axis < input.extents->size(); ++axis) {
    const std::int64_t extent = (*input.extents)[axis];
    const bool has_label = axis < input.labels.size() && !input.labels[axis].empty();
    axes.push_back(!is_dynamic(extent) ? std::to_string(extent)
                   : has_label         ? input.labels[axis]
                                       : "?");
  }
  return fmt::format("{}[{}]", input.dtype, fmt::join(axes, ", "));
}

bool takes_shape(const DeclaredInput& input, const Extents& extents) {
  if (!input.extents) return true;
  return std::equal(extents.begin(), extents.end(), input.extents->begin(), input.extents->end(),
                    [](std::int64_t given, std::int64_t wanted) {
                      return is_dynamic(wanted) || given == wanted;
                    });
}

bool takes_steps(const DeclaredInput& input, const Extents& extents) {
  return input.role == InputRole::stream && !extents.empty() &&
         takes_shape(input, {extents.begin() + 1, extents.end()});
}

std::optional<Extents> with_leading_ones(Extents extents, const DeclaredInput& input) {
  if (input.extents && input.extents->size() > extents.size()) {
    extents.insert(extents.begin(), input.extents->size() - extents.size(), 1);
  }
  return takes_shape(input, extents) ? std::optional(extents) : std::nullopt;
}

Tensor lay_out_rows(const Tensor& rows, const DeclaredInput& input) {
  return rows.reshaped(shape_for_rows(rows.extents(), input).value_or(rows.extents()));
}

bool takes_rows(const DeclaredInput& input, const Extents& extents) {
  return shape_for_rows(extents, input).has_value();
}

}  // namespace hardtack
