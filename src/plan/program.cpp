#include "plan/program.h"

#include <algorithm>

#include "support/overloaded.h"

namespace hardtack::plan {

bool Program::is_known_at_entry(const Dim& dim) const {
  const std::vector<Dim> symbols = dim.symbols();
  return std::all_of(symbols.begin(), symbols.end(), [this](const Dim& symbol) {
    return std::find(dims.begin(), dims.end(), symbol) != dims.end();
  });
}

bool Program::is_known_at_entry(const Shape& shape) const {
  return std::all_of(shape.begin(), shape.end(),
                     [this](const Dim& size) { return is_known_at_entry(size); });
}

std::vector<BufferId> buffers_of(const Step& step) {
  using Buffers = std::vector<BufferId>;
  const Overloaded find = {
      [](const Launch& launch) {
        Buffers buffers;
        for (const Pointer& pointer : launch.pointers) buffers.push_back(pointer.buffer);
        if (launch.scratch) buffers.push_back(*launch.scratch);
        return buffers;
      },
      [](const Check& check) {
        const auto* flag = std::get_if<Pointer>(&check.requirement);
        return flag != nullptr ? Buffers{flag->buffer} : Buffers{};
      },
      [](const ReadSize& read) { return Buffers{read.from.buffer}; },
      [](const Reserve& reserve) { return Buffers{reserve.buffer}; },
      [](const Release& release) { return Buffers{release.buffer}; },
      [](const Publish& publish) { return Buffers{publish.buffer}; },
      [](const If& branch) { return Buffers{branch.flag.buffer}; },
      [](const While& loop) { return Buffers{loop.flag.buffer}; },
      [](const auto&) { return Buffers{}; },
  };
  return std::visit(find, step.action);
}

}  // namespace hardtack::plan
