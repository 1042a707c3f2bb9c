#include "driver/limits.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <limits>
#include <set>

#include "backend/solana/entry_point.h"
#include "ops/shapes.h"
#include "support/error.h"
#include "support/saturating.h"
#include "support/text.h"
#include "support/units.h"

namespace hardtack {
namespace {

/// Code reaches embedded data by 32-bit offsets.
constexpr std::int64_t largest_blob = std::int64_t{2000} << 20;
/// A Cortex-M's memory map has one region of this size for flash, and one for RAM.
constexpr std::int64_t cortex_m_region = std::int64_t{512} << 20;
/// Sizes and offsets are signed.
constexpr std::int64_t reach_of_32_bits = std::numeric_limits<std::int32_t>::max();

std::optional<std::string> limit_passed(const Footprint& footprint, const Target& target,
                                        bool separate_weights) {
  if (target.architecture.platform == Platform::solana) return solana::limit_passed(footprint);
  const std::int64_t ram = footprint.least.total();
  const std::int64_t total = saturating_add(footprint.weights, ram);
  if (target.architecture.platform == Platform::bare_metal &&
      std::max(footprint.weights, ram) > cortex_m_region) {
    return fmt::format(
        "it needs {0} of flash and {1} of RAM, and the memory map has room for {2} of each",
        format_bytes(footprint.weights), format_bytes(ram), format_bytes(cortex_m_region));
  }
  if (target.architecture.pointer_bytes == 4 && total > reach_of_32_bits) {
    return fmt::format("it needs {}, and a 32-bit address space holds {}", format_bytes(total),
                       format_bytes(reach_of_32_bits));
  }
  if (footprint.weights > largest_blob && !separate_weights)
    return fmt::format("weights of more than {} cannot be embedded", format_bytes(largest_blob));
  return std::nullopt;
}

bool is_unbounded(const Dim& size) { return size.range().max >= max_axis_size; }

std::string example_of(const Dim& size) {
  return size.is_constant() ? to_string(size)
                            : fmt::format("1:{}", std::max<std::int64_t>(size.typical(), 8));
}

/// Flags that would bound an input. An axis that has no label needs --shape.
std::vector<std::string> bounding_flags(const Port& port, const Shape& shape) {
  std::vector<std::string> flags;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (!is_unbounded(shape[axis])) continue;
    if (port.labels.at(axis).empty()) {
      std::vector<std::string> sizes;
      for (const Dim& size : shape) sizes.push_back(example_of(size));
      return {fmt::format("--shape {}={}", port.name, fmt::join(sizes, "x"))};
    }
    flags.push_back(fmt::format("--dim {}={}", port.labels[axis], example_of(shape[axis])));
  }
  return flags;
}

}  // namespace

bool allows_separate_weights(const Target& target) {
  return target.architecture.platform == Platform::linux_kernel;
}

std::optional<std::string> find_misfit(const Footprint& footprint, const Target& target,
                                       bool separate_weights) {
  const std::optional<std::string> limit = limit_passed(footprint, target, separate_weights);
  if (!limit) return std::nullopt;
  const RunMemory& least = footprint.least;
  return fmt::format("{} (weights {}, workspace {}, inputs {}, outputs {})", *limit,
                     format_bytes(footprint.weights), format_bytes(least.workspace),
                     format_bytes(least.inputs), format_bytes(least.outputs));
}

void check_fit(const Footprint& footprint, const Target& target, bool separate_weights) {
  const auto misfit = find_misfit(footprint, target, separate_weights);
  if (!misfit) return;
  UserError error("the model does not fit {}: {}", target.name, *misfit);
  if (allows_separate_weights(target) && !limit_passed(footprint, target, true)) {
    throw WeightsTooLargeToEmbed(std::move(error).with_hint(
        "build only --emit exe or server, which then have --separate-weights, or cut the model "
        "with --from and --to"));
  }
  throw std::move(error).with_hint(
      "use smaller shapes{}, or cut the model with --from and --to",
      target.architecture.pointer_bytes == 4 ? " or a 64-bit target" : "");
}

void check_bounds(const Model& model, std::string_view needer) {
  std::set<std::string> flags;
  std::vector<std::string> inputs;
  for (std::size_t i = 0; i < model.inputs.size(); ++i) {
    const Port& port = model.inputs[i];
    const Shape& shape = model.graph.inputs()[i].shape();
    if (port.kind != PortKind::tensor || std::ranges::none_of(shape, is_unbounded)) continue;
    inputs.push_back(printable(fmt::format("'{}' {}", port.name, to_string(shape))));
    for (const std::string& flag : bounding_flags(port, shape)) flags.insert(printable(flag));
  }
  if (inputs.empty()) return;
  throw UserError("{} needs a bound on every dimension, and lacks one for {}", needer,
                  fmt::join(inputs, ", "))
      .with_hint("fix each, or give its least and greatest size, as in {}", fmt::join(flags, " "));
}

void check_limits(const Model& model, const Footprint& footprint, const Target& target,
                  bool separate_weights) {
  check_fit(footprint, target, separate_weights);
  // Firmware sets its memory aside when it is linked.
  if (target.architecture.platform == Platform::bare_metal) check_bounds(model, target.name);
}

}  // namespace hardtack
