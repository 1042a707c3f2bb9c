// Problems for the routines, with results from plain loops in double precision.
#pragma once

#include <vector>

#include "routine_runner.h"

namespace hardtack::cpu {

std::vector<RoutineCall> matmul_calls(const Target& target);
std::vector<RoutineCall> integer_matmul_calls(const Target& target);
std::vector<RoutineCall> conv_calls(const Target& target);
std::vector<RoutineCall> integer_conv_calls(const Target& target);
std::vector<RoutineCall> attention_calls(const Target& target);

}  // namespace hardtack::cpu
