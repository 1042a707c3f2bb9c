#pragma once

#include "backend/solana/step_table.h"

namespace hardtack::solana {

std::string print_kernels(const Module& module);
std::string print_steps(const Module& module, const StepTable& table);

/// All that runtime/solana/model.h promises, with the files of runtime/ that it needs.
std::string print_source(const std::string& name, const Module& module, const StepTable& table);

}  // namespace hardtack::solana
