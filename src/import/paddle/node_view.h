#pragma once

#include <initializer_list>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "import/paddle/program.h"
#include "ops/builder.h"

namespace hardtack::paddle {

/// The places where a setting may be, each an input or an attribute. The first that a node has
/// counts: {"ShapeTensor", "Shape", "shape"}, or {"trans_x", "transpose_x"} for the two formats.
class Names {
 public:
  Names(const char* name) : names_{name} {}  // Implicit, as most settings have one name.
  Names(std::initializer_list<const char*> names) : names_(names.begin(), names.end()) {}

  const std::vector<std::string_view>& all() const { return names_; }

 private:
  std::vector<std::string_view> names_;
};

/// A node of either format as an operator sees it. Inputs go by the names of their legacy slots,
/// and float16 and bfloat16 arrive as float32.
///
/// It notes what the operator asks for. What was never asked for has a meaning that we do not know,
/// so the node is then refused. All failures throw UserError.
class NodeView {
 public:
  /// By slot. None is empty.
  using Inputs = std::map<std::string, Values, std::less<>>;

  NodeView(Builder& b, const Node& node, Format format, Inputs inputs, int output_count);

  const std::string& type() const { return node_.type; }
  bool is_legacy() const { return format_ == Format::legacy; }
  /// How many tensors the first output has, as for a split.
  int output_count() const { return output_count_; }

  // Inputs.
  Value input(std::string_view slot = "X");
  /// Empty if it is left out.
  Value optional_input(std::string_view slot);
  /// One or more.
  Values inputs(std::string_view slot = "X");

  // Settings that must be known when the model is compiled. Without a fallback, one is required.
  bool has(const Names& names) const;
  std::int64_t integer(const Names& names, std::optional<std::int64_t> fallback = {});
  bool flag(const Names& names, bool fallback = false);
  double real(const Names& names, std::optional<double> fallback = {});
  std::string_view text(const Names& names, std::optional<std::string_view> fallback = {});
  Integers integers(const Names& names, std::optional<Integers> fallback = {});
  /// Empty if it is absent.
  Reals reals(const Names& names);
  /// The fallback also stands for a type that the node calls undefined.
  DType dtype(const Names& names, std::optional<DType> fallback = {});
  /// Made non-negative.
  int axis(const Names& names, int rank, std::optional<std::int64_t> fallback = {});

  /// What a text selects. The first choice is the default.
  template <typename T>
  T choice(const Names& names, std::initializer_list<std::pair<std::string_view, T>> choices) {
    std::vector<std::string_view> texts;
    for (const auto& choice : choices) texts.push_back(choice.first);
    return choices.begin()[choose(names, texts)].second;
  }

  // Settings that may be known only at run time.
  /// A scalar, cast to `dtype`.
  Value scalar(const Names& names, DType dtype, std::optional<double> fallback = {});
  /// The i64 scalars of a list, which is empty if it is absent.
  Values integer_scalars(const Names& names);
  /// The same as one i64 vector.
  Value integer_vector(const Names& names);

  /// Accepts inputs and attributes that cannot change the result.
  void ignore(const Names& names);

  /// Refuses the node if it has an input that the operator did not ask for, or such an attribute
  /// that is neither switched off nor one of the many that only steer Paddle's own kernels.
  void check_all_was_read() const;

 private:
  /// One of the two is set.
  struct Setting {
    std::string_view name;
    const Values* tensors = nullptr;
    const Attribute* attribute = nullptr;
  };

  std::optional<Setting> find(const Names& names, bool is_required);
  /// With tensors turned into numbers.
  static Attribute constant(const Setting& setting);
  static Integers to_integers(const Setting& setting);
  static Reals to_reals(const Setting& setting);
  std::size_t choose(const Names& names, const std::vector<std::string_view>& choices);

  Builder& b_;
  const Node& node_;
  Format format_;
  Inputs inputs_;
  int output_count_;
  std::set<std::string, std::less<>> read_;
};

}  // namespace hardtack::paddle
