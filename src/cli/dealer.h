#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "driver/model_source.h"

namespace hardtack::cli {

/// The models that an option is for, and the name that it has there.
struct Recipients {
  std::vector<ModelSource*> sources;
  std::string name;
};

/// Deals options out among models.
class Dealer {
 public:
  explicit Dealer(std::span<ModelSource> sources) : sources_(sources) {}

  Recipients of_input(const std::string& name);
  Recipients of_label(const std::string& name);
  Recipients of_tensor(const std::string& name);

  /// Whether a model has this tensor, which then is not to be split at any "," or "=" in its name.
  bool is_tensor(const std::string& name);

  /// Where the tensor's name ends in TENSOR=VALUE, when both may hold "=".
  std::size_t end_of_tensor(const std::string& text);

  /// Every model may need an operator.
  Recipients of_operator(const std::string& name) const;

  /// For a value that names no input: among several models, "det:VALUE" picks one.
  Recipients of_value(const std::string& value) const;

 private:
  using HasName = std::function<bool(const ModelSource&, const ModelNames&)>;

  Recipients all(const std::string& name) const;
  std::optional<Recipients> picked(const std::string& name) const;

  /// The models that have the name, or else the one that "det:x" picks. That order lets an input be
  /// called "input:0".
  Recipients find(const std::string& name, const HasName& has_name);

  std::span<ModelSource> sources_;
  std::vector<ModelNames> names_;  ///< Read when they are first needed.
};

}  // namespace hardtack::cli
