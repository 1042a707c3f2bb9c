#include "run/placement.h"

#include <optional>

#include "run/ssh/device.h"
#include "support/text.h"

namespace hardtack {
namespace {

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
    const std::string usual = on.empty() ? "host" : SshHost(on).url();
    return find_placements({&usual, 1}, "");
  }
  std::optional<Device> device;
  if (!on.empty()) device.emplace(SshHost(on));
  std::vector<Placement> placements;
  for (const std::string& name : targets) {
    if (device) {
      placements.push_back(
          on_device(name == on ? device->target() : resolve_target(name), *device));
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

PlacedModel open_placed(const std::filesystem::path& path, const std::string& name,
                        const std::string& target, const std::string& on) {
  const std::string asked = !target.empty() ? target : !on.empty() ? SshHost(on).url() : "host";
  const Built built = open_built(path, name, is_ssh_url(asked) ? canonical_name(asked) : asked);
  if (!target.empty() && canonical_name(target) != canonical_name(built.target)) {
    throw UserError("{} is already built for {}, not for {}", printable(path.string()),
                    printable(built.target), target)
        .with_hint("leave out -t, or give the model's own file");
  }
  return {built, place_for_built(built, on.empty() && is_ssh_url(target) ? target : on)};
}

}  // namespace hardtack
