#pragma once

#include "backend/cpu/module.h"
#include "plan/workspace.h"

namespace hardtack::cpu {

/// The part of NAME.c that runs the kernels: ht_frame, ht_plan(), ht_shape_outputs() and
/// ht_forward(), as runtime/model/entry.h expects them.
std::string print_program(const Module& module, const plan::Workspace& workspace,
                          const Values& outputs);

}  // namespace hardtack::cpu
