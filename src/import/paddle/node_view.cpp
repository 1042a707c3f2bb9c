#include "import/paddle/node_view.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "import/limits.h"
#include "ops/shapes.h"
#include "support/saturating.h"

namespace hardtack::paddle {
namespace {

/// Whether an attribute is a note, or only chooses among kernels that give the same result.
bool is_inert(std::string_view name) {
  static const std::set<std::string_view> names = {"exhaustive_search",
                                                   "force_cpu",
                                                   "fuse_brelu_threshold",
                                                   "is_test",
                                                   "mkldnn_data_type",
                                                   "name",
                                                   "onednn_data_type",
                                                   "origin_id",
                                                   "out_threshold",
                                                   "persistable",
                                                   "place",
                                                   "place_type",
                                                   "stop_gradient",
                                                   "struct_name",
                                                   "trainable",
                                                   "use_addto",
                                                   "use_cudnn",
                                                   "use_mkldnn",
                                                   "use_onednn",
                                                   "with_quant_attr",
                                                   "workspace_size_MB",
                                                   "x_data_format",
                                                   "y_data_format"};
  // The scales are for oneDNN's int8 kernels, which a saved model does not use.
  return names.contains(name) || name.starts_with("op_") || name.starts_with("Scale_");
}

/// Paddle's operators gain attributes from release to release, which do nothing while they are
/// false, zero or empty.
bool is_off(const Attribute& attribute) {
  if (const auto* integers = std::get_if<Integers>(&attribute)) {
    return integers->empty() || *integers == Integers{0};
  }
  return attribute == Attribute(Reals{0}) || attribute == Attribute(Texts{""});
}

template <typename T>
const T& only(const std::vector<T>& list, std::string_view name) {
  if (list.size() != 1) throw UserError("'{}' has {} values, but needs one", name, list.size());
  return list.front();
}

void check_length(std::string_view name, std::int64_t length) {
  if (length <= longest_list) return;
  throw UserError("'{}' is a list of {} integers, and the limit is {}", name, length, longest_list)
      .with_hint("the model is not valid: export it again");
}

std::int64_t least_length(const Values& tensors) {
  std::int64_t length = 0;
  for (const Value tensor : tensors) {
    length = saturating_add(length, element_count(tensor.shape()).range().min);
  }
  return length;
}

}  // namespace

NodeView::NodeView(Builder& b, const Node& node, Format format, Inputs inputs, int output_count)
    : b_(b), node_(node), format_(format), inputs_(std::move(inputs)), output_count_(output_count) {
  for (auto& [slot, values] : inputs_) {
    for (Value& value : values) {
      if (is_storage_only(value.dtype())) value = b.cast(value, DType::f32);
    }
  }
}

Value NodeView::input(std::string_view slot) { return only(inputs(slot), slot); }

Value NodeView::optional_input(std::string_view slot) {
  return inputs_.contains(slot) ? input(slot) : Value{};
}

Values NodeView::inputs(std::string_view slot) {
  const auto found = inputs_.find(slot);
  if (found == inputs_.end()) throw UserError("the input '{}' is missing", slot);
  read_.emplace(slot);
  return found->second;
}

bool NodeView::has(const Names& names) const {
  return std::ranges::any_of(names.all(), [&](std::string_view name) {
    return inputs_.contains(name) || node_.attributes.contains(name);
  });
}

std::int64_t NodeView::integer(const Names& names, std::optional<std::int64_t> fallback) {
  const std::optional<Setting> setting = find(names, !fallback);
  return setting ? only(to_integers(*setting), setting->name) : fallback.value();
}

bool NodeView::flag(const Names& names, bool fallback) { return integer(names, fallback) != 0; }

double NodeView::real(const Names& names, std::optional<double> fallback) {
  const std::optional<Setting> setting = find(names, !fallback);
  return setting ? only(to_reals(*setting), setting->name) : fallback.value();
}

std::string_view NodeView::text(const Names& names, std::optional<std::string_view> fallback) {
  const std::optional<Setting> setting = find(names, !fallback);
  if (!setting) return fallback.value();
  const Texts* texts = std::get_if<Texts>(setting->attribute);
  if (texts == nullptr) throw UserError("'{}' must be a text", setting->name);
  return only(*texts, setting->name);
}

Integers NodeView::integers(const Names& names, std::optional<Integers> fallback) {
  const std::optional<Setting> setting = find(names, !fallback);
  return setting ? to_integers(*setting) : std::move(fallback).value();
}

Reals NodeView::reals(const Names& names) {
  const std::optional<Setting> setting = find(names, false);
  return setting ? to_reals(*setting) : Reals{};
}

DType NodeView::dtype(const Names& names, std::optional<DType> fallback) {
  const std::optional<Setting> setting = find(names, !fallback);
  if (!setting) return fallback.value();
  const bool is_named = std::get_if<Texts>(setting->attribute) != nullptr;
  const std::string given = is_named ? std::string(text(names)) : std::to_string(integer(names));
  if (fallback && (given == "-1" || given.starts_with("Undefined"))) return *fallback;
  const std::optional<DType> type =
      is_named ? dtype_from_name(given) : dtype_from_code(integer(names));
  if (!type || is_narrow(*type)) throw UserError("the element type {} is not supported", given);
  return *type;
}

int NodeView::axis(const Names& names, int rank, std::optional<std::int64_t> fallback) {
  return normalize_axis(integer(names, fallback), rank);
}

Value NodeView::scalar(const Names& names, DType dtype, std::optional<double> fallback) {
  const std::optional<Setting> setting = find(names, !fallback);
  if (!setting) return b_.scalar(dtype, fallback.value());
  if (setting->tensors != nullptr) {
    return b_.cast(to_scalar(b_, only(*setting->tensors, setting->name)), dtype);
  }
  if (std::holds_alternative<Integers>(*setting->attribute)) {
    return b_.constant(Tensor::from_integers(dtype, {}, Integers{integer(names)}));
  }
  return b_.scalar(dtype, real(names));
}

Values NodeView::integer_scalars(const Names& names) {
  const std::optional<Setting> setting = find(names, false);
  Values scalars;
  if (setting && setting->tensors != nullptr) {
    check_length(setting->name, least_length(*setting->tensors));
    for (const Value tensor : *setting->tensors) {
      scalars = joined(std::move(scalars), split_integers(b_, tensor));
    }
  } else if (setting) {
    const Integers numbers = to_integers(*setting);
    check_length(setting->name, std::ssize(numbers));
    for (const std::int64_t number : numbers) scalars.push_back(b_.symbolic(number));
  }
  return scalars;
}

Value NodeView::integer_vector(const Names& names) {
  Values parts = integer_scalars(names);
  if (parts.empty()) return b_.constant(Tensor(DType::i64, {0}));
  if (std::ssize(parts) > max_rank) {
    throw UserError("it lists {} axes, and the limit is {}", parts.size(), max_rank);
  }
  for (Value& part : parts) part = b_.reshape(part, {1});
  return b_.concat(std::move(parts), 0);
}

void NodeView::ignore(const Names& names) {
  for (const std::string_view name : names.all()) read_.emplace(name);
}

void NodeView::check_all_was_read() const {
  const auto refuse = [](std::string_view kind, std::string_view name) {
    throw UserError("the {} '{}' is not supported", kind, name)
        .with_hint("save the model with paddle.jit.save(), and do not optimise or quantise it");
  };
  for (const auto& [slot, values] : inputs_) {
    if (!read_.contains(slot)) refuse("input", slot);
  }
  for (const auto& [name, value] : node_.attributes) {
    if (!read_.contains(name) && !is_inert(name) && !is_off(value)) refuse("attribute", name);
  }
}

std::optional<NodeView::Setting> NodeView::find(const Names& names, bool is_required) {
  ignore(names);
  for (const std::string_view name : names.all()) {
    if (const auto found = inputs_.find(name); found != inputs_.end()) {
      return Setting{.name = name, .tensors = &found->second};
    }
    if (const auto found = node_.attributes.find(name); found != node_.attributes.end()) {
      return Setting{.name = name, .attribute = &found->second};
    }
  }
  if (is_required) throw UserError("it has no '{}'", fmt::join(names.all(), "' or '"));
  return std::nullopt;
}

Attribute NodeView::constant(const Setting& setting) {
  if (setting.tensors == nullptr) return *setting.attribute;
  check_length(setting.name, least_length(*setting.tensors));
  Integers integers;
  Reals reals;
  for (const Value value : *setting.tensors) {
    const bool is_short = provably_le(element_count(value.shape()), longest_list);
    const std::optional<Tensor> known = is_short ? known_tensor(value) : std::nullopt;
    if (!known) {
      throw UserError("'{}' must be a constant", setting.name)
          .with_hint("fix the inputs that it comes from with --fix, or their shapes with --shape");
    }
    for (std::int64_t i = 0; i < known->size(); ++i) {
      reals.push_back(known->double_at(i));
      if (!is_float(known->dtype())) integers.push_back(known->integer_at(i));
    }
  }
  return integers.size() == reals.size() ? Attribute(integers) : Attribute(reals);
}

Integers NodeView::to_integers(const Setting& setting) {
  const Attribute value = constant(setting);
  if (const auto* integers = std::get_if<Integers>(&value)) return *integers;
  // PIR keeps many an integer in a float.
  Integers integers;
  for (const double number : to_reals(setting)) {
    if (number != std::trunc(number) || std::abs(number) >= 0x1p63) {
      throw UserError("'{}' must hold integers, but has {}", setting.name, number);
    }
    integers.push_back(static_cast<std::int64_t>(number));
  }
  return integers;
}

Reals NodeView::to_reals(const Setting& setting) {
  const Attribute value = constant(setting);
  if (const auto* reals = std::get_if<Reals>(&value)) return *reals;
  const auto* integers = std::get_if<Integers>(&value);
  if (integers == nullptr) throw UserError("'{}' must hold numbers", setting.name);
  return {integers->begin(), integers->end()};
}

std::size_t NodeView::choose(const Names& names, const std::vector<std::string_view>& choices) {
  const std::string_view given = text(names, choices.front());
  const auto found = std::ranges::find(choices, given);
  if (found != choices.end()) return found - choices.begin();
  throw UserError("{} '{}' is not supported", find(names, true).value().name, given)
      .with_hint("hardtack has '{}'", fmt::join(choices, "', '"));
}

}  // namespace hardtack::paddle
