// Runs routines of runtime/kernels/ alone, called as generated code calls them.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "backend/cpu/routines/routine.h"

namespace hardtack::cpu {

/// Sizes that the choice of a routine cannot see, with their values at run time.
class RunTimeSizes {
 public:
  Dim add(std::int64_t value, std::int64_t typical);
  std::int64_t operator()(const Dim& dim) const;

 private:
  std::map<Dim, std::int64_t> values_;
};

struct RoutineCall {
  std::string name;
  Routine routine;
  RunTimeSizes sizes;
  std::vector<Tensor> operands;  ///< Not yet packed.
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::vector<double> expected;
  bool gives_integers = false;  ///< Then each float of the result holds the bits of an i32.
};

/// Compiles the calls into one program, runs it, and gives the result of each. It throws if the
/// program fails, as it does when a result is not stored exactly once, or changes with the way
/// that tiles are dealt out. Each operand, and the scratch, is an allocation of its exact size.
/// There are no results if this CPU, or that of the emulator, lacks the instruction set.
std::vector<std::vector<float>> run_routines(const std::vector<RoutineCall>& calls, const Isa& isa,
                                             std::vector<std::string> compiler,
                                             std::vector<std::string> emulator);

}  // namespace hardtack::cpu
