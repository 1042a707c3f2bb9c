#pragma once

#include <string>
#include <vector>

#include "target/target.h"

namespace hardtack {

/// The platform tags of a wheel for a Linux target, sorted. It `is_portable` if it asks only for
/// what every glibc and musl has, which nobody can promise of the user's own compiler.
std::vector<std::string> wheel_platforms(const Target& target, bool is_portable);

}  // namespace hardtack
