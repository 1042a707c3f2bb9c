#include "backend/lowering/trace.h"

#include <algorithm>
#include <map>
#include <utility>

#include "plan/lifetimes.h"
#include "plan/workspace.h"
#include "support/saturating.h"

namespace hardtack::lowering {
namespace {

using Space = plan::Buffer::Space;

Wiring wire(const plan::Program& program, const Functions& functions) {
  std::vector<Sources> contents(program.buffers.size());
  std::map<std::int64_t, plan::BufferId> outputs;
  for (plan::BufferId id = 0; id < std::ssize(program.buffers); ++id) {
    const plan::Buffer& buffer = program.buffers[id];
    if (buffer.space == Space::input) contents[id].inputs = {static_cast<int>(buffer.position)};
    if (buffer.space == Space::output) outputs[buffer.position] = id;
  }

  Wiring wiring;
  for (const plan::Step& step : program.steps) {
    if (const auto* publish = step.as<plan::Publish>()) outputs[publish->output] = publish->buffer;
    const auto* launch = step.as<plan::Launch>();
    if (launch == nullptr) continue;
    const std::vector<std::string>& names = functions.all()[launch->function].pointers;
    const int number = static_cast<int>(wiring.nodes.size());
    Sources& sources = wiring.nodes.emplace_back();
    for (std::size_t i = 0; i < launch->pointers.size(); ++i) {
      Sources& held = contents[launch->pointers[i].buffer];
      if (names.at(i) == "out") {
        held.nodes.insert(number);
      } else {
        sources.inputs.insert(held.inputs.begin(), held.inputs.end());
        sources.nodes.insert(held.nodes.begin(), held.nodes.end());
      }
    }
    sources.nodes.erase(number);
  }
  for (const auto& [position, buffer] : outputs) {
    wiring.outputs.resize(position + 1);
    wiring.outputs.back() = contents[buffer];
  }
  return wiring;
}

std::vector<std::int64_t> share_out_weights(const Module& module) {
  std::map<std::int64_t, std::int64_t> unclaimed;  // The size of each value, by where it ends.
  std::int64_t end = 0;
  for (const std::int64_t bytes : module.weights.sizes()) {
    end = saturating_add(end, bytes);
    unclaimed.try_emplace(end, bytes);
  }
  std::vector<std::int64_t> shares;
  for (const plan::Step& step : module.program.steps) {
    const auto* launch = step.as<plan::Launch>();
    if (launch == nullptr) continue;
    std::int64_t& share = shares.emplace_back();
    for (const plan::Pointer& pointer : launch->pointers) {
      if (module.program.buffers[pointer.buffer].space != Space::weights) continue;
      const auto value = unclaimed.upper_bound(pointer.offset.typical());
      if (value != unclaimed.end()) share = saturating_add(share, std::exchange(value->second, 0));
    }
  }
  return shares;
}

/// As a run computes them when it starts.
std::vector<std::int64_t> typical_offsets(const std::vector<plan::Slot>& slots) {
  std::vector<std::int64_t> offsets;
  std::vector<std::int64_t> ends;
  for (const plan::Slot& slot : slots) {
    std::int64_t& offset = offsets.emplace_back();
    for (const int lower : slot.below) offset = std::max(offset, ends[lower]);
    const std::int64_t bytes = std::max<std::int64_t>(slot.bytes.typical(), 0);
    ends.push_back(saturating_add(saturating_add(offset, bytes), -bytes & (plan::alignment - 1)));
  }
  return offsets;
}

std::vector<Tenancy> find_tenancies(const plan::Program& program,
                                    const plan::Workspace& workspace) {
  std::vector<int> launches_before = {0};
  for (const plan::Step& step : program.steps)
    launches_before.push_back(launches_before.back() + (step.as<plan::Launch>() ? 1 : 0));
  const std::vector<plan::Lifetime> lifetimes = plan::find_lifetimes(program);
  const std::vector<std::int64_t> offsets = typical_offsets(workspace.slots);

  std::vector<Tenancy> tenancies;
  for (const auto& [buffer, slot] : workspace.slot_of) {
    const Tenancy tenancy{.first_step = launches_before[lifetimes[buffer].first],
                          .last_step = launches_before[lifetimes[buffer].last + 1] - 1,
                          .offset = offsets[slot],
                          .bytes = program.buffers[buffer].bytes.typical()};
    if (tenancy.bytes > 0 && tenancy.first_step <= tenancy.last_step) tenancies.push_back(tenancy);
  }
  return tenancies;
}

}  // namespace

Dataflow trace(const Module& module, const Functions& functions) {
  const plan::Workspace workspace = plan::plan_workspace(module.program);
  const plan::WorkspaceSize size = plan::measure(module.program, workspace, &Dim::typical);
  return {.wiring = wire(module.program, functions),
          .weights_bytes = share_out_weights(module),
          .buffers = find_tenancies(module.program, workspace),
          .planned_bytes = size.planned,
          .scratch_bytes = size.scratch,
          .heap_bytes = size.heap};
}

}  // namespace hardtack::lowering
