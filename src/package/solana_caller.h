// NAME.caller.h, by which another on-chain program in C gets a model's result.
#pragma once

#include <string>

#include "package/solana_idl.h"

namespace hardtack {

std::string print_caller_header(const SolanaInterface& program);

}  // namespace hardtack
