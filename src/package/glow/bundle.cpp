#include "package/glow/bundle.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <set>

#include "import/nodes.h"
#include "support/error.h"
#include "support/rounding.h"
#include "support/text.h"

namespace hardtack::glow {
namespace {

std::int64_t aligned(std::int64_t bytes) { return round_up(bytes, alignment); }

/// "gpu_0/data" becomes gpu_0_data, and "12" A12.
std::string legal_name(std::string name) {
  std::ranges::replace_if(
      name, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  const bool needs_letter = name.empty() || std::isdigit(static_cast<unsigned char>(name[0])) != 0;
  return needs_letter ? "A" + name : name;
}

/// Glow has one namespace for nodes and tensors. Whoever comes second is NAME__1.
class Namespace {
 public:
  std::string claim(const std::string& wanted) {
    const std::string legal = legal_name(wanted);
    std::string name = legal;
    for (int copy = 1; !taken_.insert(name).second; ++copy)
      name = fmt::format("{}__{}", legal, copy);
    return name;
  }

  void reserve(const std::string& name) { taken_.insert(legal_name(name)); }

 private:
  // These would be the static API's own macros.
  std::set<std::string> taken_ = {"CONSTANT_MEM_SIZE", "MUTABLE_MEM_SIZE", "ACTIVATIONS_MEM_SIZE",
                                  "MEM_ALIGN"};
};

Placeholder placeholder_for(const ManifestPort& port, bool is_input) {
  Extents extents;
  for (const ManifestAxis& axis : port.axes) {
    if (!axis.extent) {
      throw UserError("a Glow bundle has fixed shapes, but axis {} of '{}' is not fixed",
                      extents.size(), printable(port.name))
          .with_hint("{}", is_input ? "give its size with --dim or --shape"
                                    : "cut the model before its sizes depend on data, with --to");
    }
    extents.push_back(*axis.extent);
  }
  std::int64_t elements = 1;
  for (const std::int64_t extent : extents) elements *= extent;
  return {.type = fmt::format("{}[{}]", port.dtype, fmt::join(extents, ", ")),
          .is_input = is_input,
          .elements = elements,
          .bytes = elements * static_cast<std::int64_t>(size_of(port.dtype))};
}

void place_ports(const ModelFiles& model, const Target& target, Bundle& bundle) {
  const std::vector<NodeResult> results = node_results(model.source, *model.import);
  std::set<std::string> used;
  for (const NodeResult& result : results) used.insert(result.reads.begin(), result.reads.end());
  for (const ManifestPort& port : model.description.outputs) used.insert(port.name);

  Namespace names;
  const auto place = [&](const ManifestPort& port, bool is_input) {
    Placeholder placeholder = placeholder_for(port, is_input);
    placeholder.name = names.claim(port.name);
    placeholder.offset = bundle.port_offsets.emplace_back(bundle.mutable_bytes);
    const bool is_used = used.contains(port.name);
    // Code for Solana takes all its inputs as one area.
    if (is_used || target.architecture.platform == Platform::solana)
      bundle.mutable_bytes += aligned(placeholder.bytes);
    if (is_used) bundle.placeholders.push_back(std::move(placeholder));
  };
  for (const ManifestPort& port : model.description.inputs) place(port, true);
  for (const auto& [tensor, node, reads, is_named] : results)
    names.reserve(is_named ? node.name : node.op_type + "_" + tensor);
  for (const ManifestPort& port : model.description.outputs) place(port, false);
}

}  // namespace

std::string_view to_string(Api api) { return api == Api::static_macros ? "static" : "dynamic"; }

Api parse_api(std::string_view text) {
  for (const Api api : {Api::static_macros, Api::dynamic_table}) {
    if (text == to_string(api)) return api;
  }
  throw UserError("a bundle's API is static or dynamic, not '{}'", printable(text));
}

Bundle describe_bundle(const ModelFiles& model, const Target& target,
                       const BundleOptions& options) {
  Bundle bundle{
      .api = options.api,
      .name = options.network_name.empty() ? model.name : legal_name(options.network_name),
      .constant_bytes = aligned(model.description.weights_bytes)};
  bundle.entry = options.entry_name.empty() ? bundle.name : legal_name(options.entry_name);
  if (bundle.api == Api::dynamic_table && bundle.entry == bundle.config())
    throw UserError("the entry function and the table would both be called {}", bundle.entry);
  place_ports(model, target, bundle);
  if (!model.description.most_workspace_bytes) {
    throw UserError("a Glow bundle's memory has a fixed size, but this model's depends on data")
        .with_hint("use --emit static, whose callers can give a run more room");
  }
  bundle.activation_bytes = aligned(*model.description.most_workspace_bytes);
  return bundle;
}

}  // namespace hardtack::glow
