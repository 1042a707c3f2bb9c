// What `inspect` prints for people.
#include <fmt/ranges.h>

#include <algorithm>

#include "cli/report/phrases.h"
#include "cli/report/report.h"
#include "cli/report/table.h"
#include "ops/shapes.h"
#include "support/text.h"
#include "support/units.h"

namespace hardtack::cli {
namespace {

std::string describe(const std::vector<PortSummary>& ports) {
  Table table("<<<");
  for (const PortSummary& port : ports) {
    table.add({port.name,
               is_packed(port.kind) ? fmt::format("{} of {}", name_of(port.kind), port.type.dtype)
                                    : describe_type(port.type),
               port.pixels.empty() ? "" : fmt::format("{}, {}", port.pixels, port.preprocessing)});
  }
  return table.text("  ");
}

std::string describe_dimensions(const std::vector<PortSummary>& inputs) {
  std::vector<std::vector<std::string>> rows;
  for (const PortSummary& input : inputs) {
    for (const Dim& dim : input.type.shape) {
      if (dim.is_constant()) continue;
      const Interval range = dim.range();
      const std::vector<std::string> row = {to_string(dim),
                                            range.max >= max_axis_size
                                                ? fmt::format("{} or more", range.min)
                                                : fmt::format("{} to {}", range.min, range.max),
                                            fmt::format("typically {}", dim.typical())};
      if (std::find(rows.begin(), rows.end(), row) == rows.end()) rows.push_back(row);
    }
  }
  Table table("<<<");
  for (const std::vector<std::string>& row : rows) table.add(row);
  return table.text("  ");
}

std::string describe(const std::vector<OperatorCount>& operators) {
  Table table("><");
  for (const OperatorCount& entry : operators)
    table.add({std::to_string(entry.count), entry.op_type});
  return table.text("  ");
}

std::string describe_costs(const Inspection& inspection) {
  const Report& report = inspection.report;
  Table table("<<");
  table.add({"work", fmt::format("{} in {}, by {}", format_operations(inspection.operations),
                                 counted(std::ssize(report.steps), "step"),
                                 counted(report.kernels, "kernel"))});
  table.add({"weights", format_bytes(report.weights_bytes)});
  table.add({"workspace",
             fmt::format("{} ({} of tensors alive at once, {} of scratch)",
                         format_bytes(report.workspace_bytes), format_bytes(report.live_bytes),
                         format_bytes(report.scratch_bytes))});
  return table.text("  ");
}

std::string describe(const Footprint& footprint) {
  const RunMemory run = footprint.firmware_run();
  Table table("<<");
  table.add({"flash", fmt::format("{} ({} of weights, and an estimated {} of code)",
                                  format_bytes(footprint.flash()), format_bytes(footprint.weights),
                                  format_bytes(footprint.code))});
  table.add({"RAM", fmt::format("{} ({} of workspace, {} of inputs, {} of outputs, and an "
                                "estimated {} of stack)",
                                format_bytes(footprint.ram()), format_bytes(run.workspace),
                                format_bytes(run.inputs), format_bytes(run.outputs),
                                format_bytes(footprint.stack))});
  if (!footprint.most) {
    table.add({"", "at the typical sizes, since a size has no bound"});
  } else if (run.total() != footprint.least.total()) {
    table.add({"", "at the largest sizes"});
  }
  return "In firmware\n" + table.text("  ");
}

std::string describe_fit(const Inspection& inspection) {
  std::string text = inspection.microcontroller ? describe(*inspection.microcontroller) : "";
  if (inspection.misfit)
    text += fmt::format("The model does not fit {}: {}\n", inspection.target, *inspection.misfit);
  return text;
}

std::string section(std::string_view title, const std::string& body) {
  return body.empty() ? "" : fmt::format("{}\n{}", title, body);
}

}  // namespace

std::string as_text(const Inspection& inspection) {
  const std::string dimensions = describe_dimensions(inspection.inputs);
  const std::string costs =
      fmt::format("On {}{}", inspection.target, dimensions.empty() ? "" : ", at the typical sizes");
  return section("Inputs", describe(inspection.inputs)) +
         section("Outputs", describe(inspection.outputs)) + section("Dimensions", dimensions) +
         section("Operators", describe(inspection.operators)) +
         section(costs, describe_costs(inspection)) + describe_fit(inspection);
}

std::string as_text(const StageText& stage) {
  std::vector<std::string> lines = split(stage.text, '\n');
  for (std::string& line : lines) line = printable(line);
  return fmt::format("{}", fmt::join(lines, "\n"));
}

}  // namespace hardtack::cli
