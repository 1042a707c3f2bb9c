#include "import/input_shapes.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "ops/shapes.h"
#include "support/suggest.h"

namespace hardtack {
namespace {

/// A guess at what is usual: one item in a batch, an ImageNet picture, a short sequence.
std::int64_t usual_size(int axis, int rank) {
  if (axis == 0) return 1;
  return rank == 4 && axis >= 2 ? 224 : 128;
}

Dim dynamic_axis(std::string label, const SizeRange& range, std::int64_t usual) {
  if (range.min < 0 || range.min > range.max) {
    throw UserError("{}:{} is not a range of sizes for '{}'", range.min, range.max, label)
        .with_hint("write the smallest size first, as in 1:512");
  }
  if (range.min == range.max) return range.min;
  const std::int64_t typical = std::clamp(range.typical.value_or(usual), range.min, range.max);
  return Dim::symbol(std::move(label), {range.min, range.max}, typical);
}

std::optional<Shape> input_shape(const DeclaredInput& input, const ImportOptions& options) {
  if (const Shape* fed = find_option(options.fed_shapes, input.name)) return *fed;
  const std::vector<SizeRange>* given = find_option(options.shapes, input.name);
  if (!given && !input.extents) {
    if (is_packed(input.kind)) return std::nullopt;
    throw UserError("the model does not give the rank of its input '{}'", input.name)
        .with_hint("give its shape, as in --shape {}=1x3x224x224", input.name);
  }
  const Extents declared = input.extents ? *input.extents : Extents(given->size(), -1);
  const int rank = static_cast<int>(declared.size());
  if (given && std::ssize(*given) != rank) {
    throw UserError("--shape gives '{}' {} axes, but it has {}", input.name, given->size(), rank)
        .with_hint("the model declares {}", describe(input));
  }
  if (rank > max_rank) {
    throw UserError("the input '{}' has rank {}, and the limit is {}", input.name, rank, max_rank)
        .with_hint("join some of its axes");
  }

  Shape shape;
  for (int axis = 0; axis < rank; ++axis) {
    std::string label = input.extents ? input.labels[axis] : "";
    const SizeRange* range = given ? &(*given)[axis] : find_option(options.dims, label);
    if (declared[axis] < 0 || (axis == 0 && given && options.may_change_batch)) {
      if (label.empty()) label = fmt::format("{}_{}", input.name, axis);
      shape.push_back(dynamic_axis(std::move(label), range ? *range : SizeRange{0, max_axis_size},
                                   usual_size(axis, rank)));
    } else if (range && (range->min != declared[axis] || range->max != declared[axis])) {
      throw UserError("--shape cannot change axis {} of '{}', which the model fixes at {}", axis,
                      input.name, declared[axis])
          .with_hint("the model declares {}; export it with that axis dynamic", describe(input));
    } else {
      shape.emplace_back(declared[axis]);
    }
  }
  return shape;
}

}  // namespace

std::string describe(const DeclaredInput& input) {
  if (!input.extents) return input.name;
  std::vector<std::string> axes;
  for (std::size_t axis = 0; axis < input.extents->size(); ++axis) {
    const std::int64_t size = (*input.extents)[axis];
    const std::string& label = input.labels[axis];
    axes.push_back(size >= 0 ? std::to_string(size) : label.empty() ? "?" : label);
  }
  return fmt::format("{} [{}]", input.name, fmt::join(axes, ", "));
}

std::string list_inputs(const std::vector<DeclaredInput>& inputs) {
  if (inputs.empty()) return "the model has no inputs";
  std::vector<std::string> descriptions;
  descriptions.reserve(inputs.size());
  for (const DeclaredInput& input : inputs) descriptions.push_back(describe(input));
  return fmt::format("the model's inputs are {}", fmt::join(descriptions, ", "));
}

void check_names(const std::vector<DeclaredInput>& inputs, const ImportOptions& options) {
  std::set<std::string> names;
  std::set<std::string> labels;
  for (const DeclaredInput& input : inputs) {
    names.insert(input.name);
    labels.insert(input.labels.begin(), input.labels.end());
  }
  labels.erase("");
  const std::string listing = list_inputs(inputs);

  for (const auto& [name, sizes] : options.shapes) {
    if (names.contains(name)) continue;
    throw UserError("--shape names '{}', which is not an input", name)
        .with_hint("{}{}", did_you_mean(name, names), listing);
  }
  for (const auto& [label, sizes] : options.dims) {
    if (labels.contains(label)) continue;
    UserError error("--dim names '{}', which is not a dimension of any input", label);
    if (labels.empty()) {
      throw std::move(error).with_hint("no axis has a name, so use --shape; {}", listing);
    }
    throw std::move(error).with_hint("{}the named dimensions are {}; {}",
                                     did_you_mean(label, labels), fmt::join(labels, ", "), listing);
  }
}

std::vector<std::optional<Shape>> input_shapes(const std::vector<DeclaredInput>& inputs,
                                               const ImportOptions& options) {
  std::vector<std::optional<Shape>> shapes;
  shapes.reserve(inputs.size());
  for (const DeclaredInput& input : inputs) shapes.push_back(input_shape(input, options));
  return shapes;
}

}  // namespace hardtack
