#pragma once

#include <filesystem>

namespace hardtack {

/// Hides the section by which an ELF object asks for a stack that cannot be executed. Clang always
/// writes one, but the start files of GCC for bare metal have none, and GNU ld warns of the
/// mixture.
void hide_stack_note(const std::filesystem::path& object);

}  // namespace hardtack
