#include "cli/report/accuracy.h"

#include <fmt/format.h>

#include "cli/report/phrases.h"
#include "cli/report/table.h"

namespace hardtack::cli {
namespace {

std::string percent(double share) { return fmt::format("{:.3g}%", 100 * share); }

std::string describe_errors(const Accuracy& accuracy) {
  if (accuracy.samples == 0)
    return "  warning: it refuses seeded inputs, so its error is unknown; give --calibrate\n";
  Table table("<<<");
  for (const OutputError& output : accuracy.outputs) {
    const std::optional<OutputError::Channel>& channel = output.worst_channel;
    table.add({output.output, percent(output.error) + (output.is_float ? "" : " of its elements"),
               channel ? fmt::format("worst channel {} (index {} of axis {})",
                                     percent(channel->error), channel->index, channel->axis)
                       : ""});
  }
  const std::string inputs = accuracy.is_seeded
                                 ? "seeded inputs, which are noise (--calibrate takes real ones)"
                                 : fmt::format("{} of the samples", accuracy.samples);
  return fmt::format("  error against f32, on {}:\n{}", inputs, table.text("    "));
}

std::string describe_kept(const Accuracy& accuracy) {
  if (accuracy.kept.empty()) return "";
  Table table("<<<");
  for (const KeptLayer& layer : accuracy.kept) {
    table.add({layer.name, layer.precision,
               layer.error ? fmt::format("would cause {} by itself", percent(*layer.error))
                           : "named by --keep-float"});
  }
  return fmt::format("  kept wider (--max-error is {}):\n{}", accuracy.max_error,
                     table.text("    "));
}

}  // namespace

std::string describe_accuracy(const ManifestModel& model) {
  if (!model.accuracy) return "";
  const Accuracy& accuracy = *model.accuracy;
  const std::string& precision = model.options.precision;
  if (accuracy.layers == 0) {
    return fmt::format(
        "\nwarning: {} has no float32 weights outside branches and loops, so {} "
        "changes nothing\n",
        model.name, precision);
  }
  const bool is_weights_only = accuracy.is_seeded || precision != "int8";
  return fmt::format("\n{} in {}: the weights{} of {} of {}\n{}{}", model.name, precision,
                     is_weights_only ? "" : " and activations",
                     accuracy.layers - std::ssize(accuracy.kept), counted(accuracy.layers, "layer"),
                     describe_errors(accuracy), describe_kept(accuracy));
}

}  // namespace hardtack::cli
