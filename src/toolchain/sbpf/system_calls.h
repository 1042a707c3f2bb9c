#pragma once

#include <cstdint>
#include <string_view>

namespace hardtack::sbpf {

/// Whether Solana gives programs a function of this name, such as "sol_log_".
bool is_system_call(std::string_view name);

/// What stands for the name in a call's immediate.
std::uint32_t system_call_number(std::string_view name);

}  // namespace hardtack::sbpf
