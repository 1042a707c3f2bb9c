#include "backend/solana/step_table.h"

#include <utility>

#include "plan/workspace.h"
#include "support/rounding.h"
#include "support/saturating.h"
#include "support/text.h"
#include "support/units.h"

namespace hardtack::solana {
namespace {

using Space = plan::Buffer::Space;

// What an ht_place can hold. Both are beyond what a transaction may load.
constexpr std::int64_t largest_area = std::int64_t{1} << 26;
constexpr std::int64_t most_parts = 60;

void check_area(std::string_view what, std::int64_t bytes) {
  if (bytes < largest_area) return;
  throw UserError("the model's {} would take {}, which is more than a Solana program can reach",
                  what, format_bytes(bytes))
      .with_hint("give it smaller shapes");
}

PortArea place_ports(std::string_view what, const Values& ports, std::int64_t alignment) {
  PortArea area;
  for (const Value port : ports) {
    area.offsets.push_back(area.bytes);
    check_area(what, saturating_add(area.bytes, port.type().bytes().value()));
    area.bytes += round_up(port.type().bytes().value(), alignment);
  }
  return area;
}

/// Accounts are not next to each other in memory, so no constant lies across two.
std::vector<std::int64_t> divide_weights(const lowering::Weights& weights, std::int64_t largest) {
  std::vector<std::int64_t> parts = {0};
  for (const std::int64_t bytes : weights.sizes()) {
    if (bytes > largest) {
      throw UserError("one of the model's constants takes {}, but a Solana account holds {}",
                      format_bytes(bytes), format_bytes(largest))
          .with_hint("only the weights of products are divided; cut a table away with --from");
    }
    if (parts.back() + bytes > largest) parts.push_back(0);
    parts.back() += bytes;
  }
  if (std::ssize(parts) > most_parts) {
    throw UserError("the weights take {}, which is more than a Solana program can reach",
                    format_bytes(weights.bytes()));
  }
  return parts;
}

class TableMaker {
 public:
  TableMaker(const Graph& graph, const Module& module, const Options& options)
      : program_(module.program), workspace_(plan::plan_workspace(program_)) {
    table_.layout = {.inputs = place_ports("inputs", graph.inputs(), options.port_alignment),
                     .outputs = place_ports("outputs", graph.outputs(), options.port_alignment),
                     .workspace_bytes = plan::measure(program_, workspace_, &Dim::value).total(),
                     .weights_parts = divide_weights(module.weights, options.largest_weights_part)};
    check_area("workspace", table_.layout.workspace_bytes);
    table_.live_bytes = workspace_.live_bytes;
  }

  StepTable run() && {
    HT_ASSERT(program_.preconditions.empty());
    for (const plan::Step& step : program_.steps)
      std::visit([&](const auto& action) { add(action, step.origin); }, step.action);
    return std::move(table_);
  }

 private:
  /// An If or a While whose End has not come.
  struct Open {
    int jump;  ///< Goes to its end, once that is known.
    bool is_loop;
  };

  Place locate(const plan::Pointer& pointer) const {
    const plan::Buffer& buffer = program_.buffers[pointer.buffer];
    const Layout& layout = table_.layout;
    const std::int64_t offset = pointer.offset.value();
    switch (buffer.space) {
      case Space::input:
        return {Place::Area::inputs, layout.inputs.offsets[buffer.position] + offset};
      case Space::output:
        return {Place::Area::outputs, layout.outputs.offsets[buffer.position] + offset};
      case Space::seed: return {Place::Area::seed};
      case Space::weights: return locate_weights(offset);
      case Space::planned: {
        const plan::Slot& slot = workspace_.slots[workspace_.slot_of.at(pointer.buffer)];
        return {Place::Area::workspace, slot.offset.value() + offset};
      }
      case Space::heap: break;
    }
    HT_UNREACHABLE();
  }

  Place locate_weights(std::int64_t offset) const {
    const std::vector<std::int64_t>& parts = table_.layout.weights_parts;
    Place place{Place::Area::weights, offset};
    while (place.part + 1 < std::ssize(parts) && place.offset >= parts[place.part])
      place.offset -= parts[place.part++];
    return place;
  }

  int next_step() const { return static_cast<int>(table_.steps.size()); }

  int add_row(Step step, Row row = {}) {
    table_.steps.push_back(std::move(step));
    table_.rows.push_back(std::move(row));
    return next_step() - 1;
  }

  int add_jump_unless(const plan::Pointer& flag, const Origin& origin) {
    return add_row({.kind = Step::Kind::jump_unless, .origin = origin}, {.places = {locate(flag)}});
  }

  void add(const plan::Launch& launch, const Origin& origin) {
    Row row{launch.function};
    for (const plan::Pointer& pointer : launch.pointers) row.places.push_back(locate(pointer));
    add_row({.tiles = launch.tiles.value(), .origin = origin}, std::move(row));
  }

  void add(const plan::Check& check, const Origin& origin) {
    const auto* flag = std::get_if<plan::Pointer>(&check.requirement);
    // A condition on fixed sizes is left only where it fails, in a branch that may never run.
    if (flag == nullptr) {
      throw UserError("{}: {}", printable(to_string(origin)), printable(check.message))
          .with_hint("on Solana the shapes must suit every branch, even one that is not taken");
    }
    add_row({.kind = Step::Kind::check, .message = check.message, .origin = origin},
            {.places = {locate(*flag)}});
  }

  void add(const plan::If& branch, const Origin& origin) {
    open_.push_back({add_jump_unless(branch.flag, origin), false});
  }

  void add(const plan::Else&, const Origin& origin) {
    const int over_else = add_row({.kind = Step::Kind::jump, .origin = origin});
    table_.steps[std::exchange(open_.back().jump, over_else)].target = next_step();
  }

  void add(const plan::While& loop, const Origin& origin) {
    open_.push_back({add_jump_unless(loop.flag, origin), true});
  }

  void add(const plan::End&, const Origin& origin) {
    const Open closed = open_.back();
    open_.pop_back();
    if (closed.is_loop)
      add_row({.kind = Step::Kind::jump, .target = closed.jump, .origin = origin});
    table_.steps[closed.jump].target = next_step();
  }

  static void add(const plan::SetSizes& set, const Origin&) { HT_ASSERT(set.assignments.empty()); }

  /// The other steps serve sizes that depend on data.
  template <typename Action>
  static void add(const Action&, const Origin&) {
    HT_UNREACHABLE();
  }

  const plan::Program& program_;
  const plan::Workspace workspace_;
  StepTable table_;
  std::vector<Open> open_;
};

}  // namespace

StepTable make_step_table(const Graph& graph, const Module& module, const Options& options) {
  return TableMaker(graph, module, options).run();
}

}  // namespace hardtack::solana
