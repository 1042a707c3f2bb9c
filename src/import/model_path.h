// What the path of a model says before the model is read.
#pragma once

#include <filesystem>
#include <string>

namespace hardtack {

/// Whether it is the folder, the prefix or one of the files of a Paddle model.
bool is_paddle_model(const std::filesystem::path& path);

/// What the model is called unless the user names it. It need not be an identifier.
std::string default_model_name(const std::filesystem::path& path);

}  // namespace hardtack
