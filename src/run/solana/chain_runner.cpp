// Runs NAME.so through the host package, with which it exchanges the two areas as files.
#include <algorithm>
#include <nlohmann/json.hpp>

#include "run/solana/host.h"
#include "run/solana/places.h"
#include "run/stream_data.h"
#include "support/files.h"
#include "support/text.h"

namespace hardtack::solana {
namespace {

namespace fs = std::filesystem;

/// Where the inputs, or the outputs, lie.
struct Area {
  std::size_t bytes = 0;
  std::vector<std::size_t> offsets;
};

Extents extents_of(const ManifestPort& port) {
  Extents extents;
  for (const ManifestAxis& axis : port.axes) extents.push_back(axis.extent.value_or(0));
  return extents;
}

Tensor zeros_for(const ManifestPort& port) { return {port.dtype, extents_of(port)}; }

[[noreturn]] void refuse_idl(const fs::path& file) {
  throw UserError("{} is damaged, or belongs to another build", printable(file.string()))
      .with_hint("build the model again");
}

Area read_area(const fs::path& idl, const char* name, std::span<const ManifestPort> ports) {
  Area area;
  try {
    const nlohmann::json json = nlohmann::json::parse(read_file(idl)).at("hardtack").at(name);
    area.bytes = json.at("bytes").get<std::uint32_t>();
    for (const nlohmann::json& port : json.at("ports"))
      area.offsets.push_back(port.at("offset").get<std::uint32_t>());
  } catch (const nlohmann::json::exception&) {
    refuse_idl(idl);
  }
  if (area.offsets.size() != ports.size()) refuse_idl(idl);
  for (std::size_t i = 0; i < ports.size(); ++i) {
    if (area.offsets[i] + zeros_for(ports[i]).bytes().size() > area.bytes) refuse_idl(idl);
  }
  return area;
}

fs::path idl_of(const Built& built) {
  fs::path idl = built.folder / (built.model.name + ".idl.json");
  if (fs::exists(idl)) return fs::absolute(idl);
  throw UserError("{} has no program of {}", printable(built.folder.string()), built.model.name)
      .with_hint("build it with -t solana, and no --emit");
}

class ChainRunner : public Runner {
 public:
  /// `cluster` is empty for the VM.
  ChainRunner(const Built& built, std::string cluster)
      : built_(built),
        cluster_(std::move(cluster)),
        idl_(idl_of(built)),
        inputs_(read_area(idl_, "inputs", built.model.inputs)),
        outputs_(read_area(idl_, "outputs", built.model.outputs)) {}

  NamedTensors run(const NamedTensors& inputs, const RunOptions& options) override {
    if (options.threads > 1) {
      throw UserError("a Solana program cannot run {} threads", options.threads)
          .with_hint("leave out --threads");
    }
    const ManifestModel& model = built_.model;
    const StreamData data(model, inputs);
    std::vector<std::vector<Tensor>> history(model.outputs.size());
    cost_ = {};
    for (std::int64_t step = 0; step < data.steps(); ++step) {
      std::vector<std::byte> area(inputs_.bytes);
      for (std::size_t i = 0; i < model.inputs.size(); ++i) {
        const ManifestPort& port = model.inputs[i];
        const std::optional<Tensor> given = data.input(i, step);
        if (!given && step == 0) continue;  // State is zeros after a reset.
        const Tensor& input = given ? *given : history[output_feeding(port)].back();
        check_shape(input, port);
        std::ranges::copy(input.bytes(), area.data() + inputs_.offsets[i]);
      }
      const std::string results = call(area, options.seed + step, options.cluster);
      for (std::size_t i = 0; i < history.size(); ++i) {
        const auto bytes = history[i].emplace_back(zeros_for(model.outputs[i])).mutable_bytes();
        std::ranges::copy(
            std::as_bytes(std::span(results)).subspan(outputs_.offsets[i], bytes.size()),
            bytes.begin());
      }
    }
    return data.gather(history);
  }

  /// On chain, time is counted in compute units, which are the same at every run.
  Timing time(const NamedTensors& inputs, const RunOptions& options,
              const TimingOptions& /*timing*/) override {
    run(inputs, options);
    return {.runs = 1};
  }

  std::optional<ChainCost> chain_cost() const override { return cost_; }

 private:
  std::size_t output_feeding(const ManifestPort& state) const {
    const std::vector<ManifestPort>& outputs = built_.model.outputs;
    return std::ranges::find(outputs, state.fed_by, &ManifestPort::name) - outputs.begin();
  }

  static void check_shape(const Tensor& input, const ManifestPort& port) {
    if (input.extents() == extents_of(port)) return;
    throw UserError("input '{}' has the shape {}, but the program takes {}", printable(port.name),
                    to_string(input.extents()), to_string(extents_of(port)));
  }

  /// Gives the area of the outputs.
  std::string call(std::span<const std::byte> inputs, std::uint64_t seed,
                   const ClusterOptions& options) {
    const TempFolder folder;
    write_file(folder.path() / "inputs", inputs);
    std::vector<std::string> words = {idl_.string()};
    const auto add = [&](std::string_view flag, const std::string& value) {
      if (!value.empty()) words.push_back(fmt::format("{}={}", flag, value));
    };
    add("--inputs", (folder.path() / "inputs").string());
    add("--outputs", (folder.path() / "outputs").string());
    add("--seed", std::to_string(seed));
    add("--on", cluster_);
    add("--keypair", options.keypair);
    add("--program-id", options.program_id);
    add("--priority-fee", options.priority_fee);
    if (options.yes) words.emplace_back("--yes");

    const auto report = nlohmann::json::parse(call_host("run", words));
    cost_.transactions += report.at("transactions").get<std::int64_t>();
    cost_.compute_units += report.at("compute_units").get<std::int64_t>();
    for (const nlohmann::json& receipt : report.at("receipts")) {
      cost_.receipts.push_back({cluster_.empty() ? "" : receipt.at("signature").get<std::string>(),
                                receipt.at("compute_units").get<std::int64_t>()});
    }
    std::string outputs = read_file(folder.path() / "outputs");
    HT_ASSERT(outputs.size() == outputs_.bytes);
    return outputs;
  }

  Built built_;
  std::string cluster_;
  fs::path idl_;
  Area inputs_;
  Area outputs_;
  ChainCost cost_;
};

Place place_on(const Location& location, const std::string& cluster) {
  find_solders();
  return {location,
          [cluster](const Built& built) { return std::make_unique<ChainRunner>(built, cluster); }};
}

/// The rest of a node's URL is often the key to a paid service.
std::string without_secrets(std::string url) {
  constexpr std::string_view schemes[] = {"solana://", "http://", "https://"};
  std::size_t host = 0;
  for (const std::string_view scheme : schemes) {
    if (std::string_view(url).substr(host).starts_with(scheme)) host += scheme.size();
  }
  url.resize(std::min(url.size(), url.find_first_of("/?#", host)));
  if (const std::size_t at = url.rfind('@'); at != std::string::npos)
    url.erase(host, at + 1 - host);
  return url;
}

}  // namespace

bool is_cluster_url(std::string_view text) {
  return text.starts_with("solana://") || text.starts_with("http://") ||
         text.starts_with("https://");
}

Place vm_place() { return place_on({.name = "LiteSVM", .emulated = true}, ""); }

Place cluster_place(const std::string& url) {
  return place_on({.name = without_secrets(url)}, url);
}

}  // namespace hardtack::solana
