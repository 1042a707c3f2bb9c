#include "run/placement.h"

#include <optional>

#include "run/solana/places.h"
#include "run/ssh/device.h"
#include "support/text.h"

namespace hardtack {
namespace {

constexpr std::string_view on_this_machine = "host";

bool is_of_a_device(std::string_view built_target) { return built_target.starts_with("ssh-"); }

/// The name of a target in manifests, found without asking any machine.
std::string canonical_name(const std::string& target) {
  if (is_ssh_url(target)) return SshHost(target).target_name();
  return is_of_a_device(target) ? target : find_target(target).name;
}

Placement on_device(const Target& target, const Device& device) {
  device.check_runs(target);
  return {target, {device.place()}};
}

/// The target that --on asks for when -t is left out.
std::string usual_target(const std::string& on) {
  if (on.empty() || on == on_this_machine) return "host";
  return solana::is_cluster_url(on) ? "solana" : SshHost(on).url();
}

bool is_for_solana(const Target& target) {
  return target.architecture.platform == Platform::solana;
}

Placement on_cluster(const Target& target, const std::string& url) {
  if (is_for_solana(target)) return {target, {solana::cluster_place(url)}};
  throw UserError("a Solana cluster cannot run code for {}", target.name)
      .with_hint("build the model with -t solana");
}

Placement without_emulator(const Target& target) {
  if (is_for_solana(target)) return {target, {solana::native_place()}};
  const Place fastest = local_places(target).front();
  if (fastest.location.name == this_machine) return {target, {fastest}};
  throw UserError("this machine cannot run code for {} by itself", target.name)
      .with_hint("leave out --on, to run it in {}", fastest.location.name);
}

Place place_for_built(const Built& built, const std::string& on) {
  if (!is_of_a_device(built.target)) return find_placements({&built.target, 1}, on)[0].places[0];
  if (!on.empty()) return Device(SshHost(on)).place();
  throw UserError("{} was built for a device, and runs only there",
                  printable(built.folder.string()))
      .with_hint("name the device with --on ssh://HOST");
}

}  // namespace

Target resolve_target(const std::string& name) {
  return is_ssh_url(name) ? Device(SshHost(name)).target() : find_target(name);
}

std::vector<Placement> find_placements(std::span<const std::string> targets,
                                       const std::string& on) {
  if (targets.empty()) {
    const std::string usual = usual_target(on);
    return find_placements({&usual, 1}, is_ssh_url(usual) ? "" : on);
  }
  std::optional<Device> device;
  if (is_ssh_url(usual_target(on))) device.emplace(SshHost(on));
  std::vector<Placement> placements;
  for (const std::string& name : targets) {
    if (device) {
      placements.push_back(
          on_device(name == on ? device->target() : resolve_target(name), *device));
    } else if (solana::is_cluster_url(on)) {
      placements.push_back(on_cluster(find_target(name), on));
    } else if (on == on_this_machine) {
      placements.push_back(without_emulator(find_target(name)));
    } else if (is_ssh_url(name)) {
      const Device itself{SshHost(name)};
      placements.push_back(on_device(itself.target(), itself));
    } else {
      const Target target = find_target(name);
      placements.push_back({target, local_places(target)});
    }
  }
  return placements;
}

void check_cluster_options(const ClusterOptions& options, const std::string& on) {
  if (options == ClusterOptions() || solana::is_cluster_url(on)) return;
  throw UserError("--keypair, --program-id, --priority-fee and --yes are for a Solana cluster")
      .with_hint("name one, as in --on solana://devnet");
}

PlacedModel open_placed(const std::filesystem::path& path, const std::string& name,
                        const std::string& target, const std::string& on) {
  const std::string asked = target.empty() ? usual_target(on) : target;
  const Built built = open_built(path, name, is_ssh_url(asked) ? canonical_name(asked) : asked);
  if (!target.empty() && canonical_name(target) != canonical_name(built.target)) {
    throw UserError("{} is already built for {}, not for {}", printable(path.string()),
                    printable(built.target), target)
        .with_hint("leave out -t, or give the model's own file");
  }
  return {built, place_for_built(built, on.empty() && is_ssh_url(target) ? target : on)};
}

}  // namespace hardtack
