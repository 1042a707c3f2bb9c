// The file in which --tune keeps what it found. docs/tuning.md shows one.
#pragma once

#include <filesystem>
#include <string>

#include "driver/model_source.h"

namespace hardtack {

/// MODEL.tuning.json, beside the model.
std::filesystem::path usual_tuning_file(const ModelSource& source);

/// Throws UserError if the file is missing, damaged or of another format.
Tuning read_tuning(const std::filesystem::path& file);

/// Equal tunings give equal text.
std::string print_tuning(const Tuning& tuning);

/// What a tuning calls the target's processor.
std::string processor_of(const Target& target);

/// Those of the source's that are for this processor.
Picks picks_for(const ModelSource& source, const Target& target);

}  // namespace hardtack
