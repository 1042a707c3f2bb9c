// --pixels: a step from model to model, whatever format the model was read from.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "import/import.h"
#include "import/pixels/frame_plan.h"

namespace hardtack {

/// The inputs that the caller gives as frames. An importer sees only model_options(), and what it
/// makes goes through the two methods.
class Frames {
 public:
  /// `declare` gives a file's inputs under some options. Throws UserError if they do not fit.
  Frames(const ImportOptions& options,
         const std::function<std::vector<DeclaredInput>(const ImportOptions&)>& declare);

  /// The options, with what they say of frames turned into shapes of the model's own inputs.
  const ImportOptions& model_options() const { return model_options_; }

  /// Puts each frame in the place of its input.
  std::vector<DeclaredInput> apply(std::vector<DeclaredInput> inputs) const;
  Model apply(Model model) const;

 private:
  const FramePlan* plan_for(const std::string& input) const;

  ImportOptions model_options_;
  std::vector<FramePlan> plans_;
};

}  // namespace hardtack
