// What a target cannot hold.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "backend/footprint.h"
#include "ir/model.h"
#include "support/error.h"
#include "target/target.h"

namespace hardtack {

/// The misfit that separate weights would cure.
class WeightsTooLargeToEmbed : public UserError {
 public:
  explicit WeightsTooLargeToEmbed(UserError error) : UserError(std::move(error)) {}
};

/// Whether a build for it separates weights that are too large to embed.
bool allows_separate_weights(const Target& target);

/// Why the model cannot fit the target's address space even at its least sizes, with those sizes.
std::optional<std::string> find_misfit(const Footprint& footprint, const Target& target,
                                       bool separate_weights = false);

/// Throws UserError if there is a misfit.
void check_fit(const Footprint& footprint, const Target& target, bool separate_weights = false);

/// Throws UserError, with the flags that would cure it, if an input has an axis with no bound.
/// Sequences and optionals have no flag to bound them, so their caller sizes the workspace.
void check_bounds(const Model& model, std::string_view needer);

/// Throws UserError if the model does not fit, or lacks bounds that the target needs.
void check_limits(const Model& model, const Footprint& footprint, const Target& target,
                  bool separate_weights = false);

}  // namespace hardtack
