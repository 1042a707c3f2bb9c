#include "deploy/gce.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <chrono>
#include <optional>
#include <thread>
#include <vector>

#include "deploy/linux.h"
#include "run/ssh/connection.h"
#include "support/environment.h"
#include "support/error.h"
#include "support/progress.h"
#include "support/shell.h"
#include "support/text.h"

namespace hardtack {
namespace {

using Words = std::vector<std::string>;

constexpr std::string_view scheme = "gce://";
constexpr std::string_view default_machine_type = "e2-standard-2";
constexpr std::chrono::seconds time_to_boot(300);
constexpr std::chrono::seconds pause_between_tries(1);
constexpr int ssh_failed = 255;

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

/// Compute Engine's rule for names. It also keeps gcloud from reading one as a flag or a URL.
bool is_resource_name(std::string_view name) {
  const auto is_capital = [](char c) { return c >= 'A' && c <= 'Z'; };
  return is_plain_word(name, "-") && std::ranges::none_of(name, is_capital) && name.size() <= 63 &&
         name.front() >= 'a' && name.back() != '-';
}

struct Address {
  std::string url;
  std::string project;
  std::string zone;
  std::string instance;
  std::string login;  ///< [USER@]INSTANCE

  /// A command for the user to run, in backquotes.
  std::string advice(std::string_view verb, std::string_view subject) const {
    return fmt::format("`gcloud compute {} {} --project={} --zone={}`", verb, subject, project,
                       zone);
  }
};

Address read_address(const std::string& url) {
  const auto require = [&](bool holds, std::string_view otherwise) {
    if (holds) return;
    throw UserError("'{}' is no address of an instance: {}", printable(url), otherwise)
        .with_hint(
            "write gce://PROJECT/ZONE/[USER@]INSTANCE, as in "
            "gce://my-project/europe-west4-a/models");
  };
  std::string_view path = std::string_view(url).substr(scheme.size());
  if (path.ends_with('/')) path.remove_suffix(1);
  const Words parts = split(path, '/');
  require(parts.size() == 3, "it does not have three parts");
  const Words login = split(parts[2], '@');
  // An old project's ID may begin with a domain, as in example.com:models.
  require(is_plain_operand(parts[0], "-.:"), "the project is not an ID");
  require(is_resource_name(parts[1]), "the zone is not a plain name");
  require(login.size() == 1 || (login.size() == 2 && is_plain_operand(login[0], "-._")),
          "the user is not a plain name");
  require(is_resource_name(login.back()),
          "an instance's name is up to 63 small letters, digits and inner dashes, a letter first");
  return {.url = url,
          .project = parts[0],
          .zone = parts[1],
          .instance = login.back(),
          .login = parts[2]};
}

void check_flags(const DeployOptions& options) {
  const auto& [create, machine_type] = options.gce;
  if (create && (options.host.remove || options.host.rollback)) {
    throw UserError("--create does not go with --remove or --rollback")
        .with_hint("leave it out: a new instance has nothing to undo");
  }
  if (machine_type.empty()) return;
  if (!create) {
    throw UserError("--machine-type is for the instance that --create makes")
        .with_hint("add --create, or leave it out");
  }
  if (!is_resource_name(machine_type)) {
    throw UserError("'{}' is not the name of a machine type", printable(machine_type))
        .with_hint("`gcloud compute machine-types list` names them");
  }
}

ProcessResult gcloud_compute(const Address& address, const Words& arguments,
                             const std::filesystem::path& input = {}) {
  Words command = split_command(environment_variable("HARDTACK_GCLOUD").value_or(""));
  if (command.empty()) command = {"gcloud"};
  if (!find_program(command.front())) {
    throw EnvironmentError("cannot find {}, which reaches {}", printable(command.front()),
                           address.url)
        .with_hint(
            "install the Google Cloud CLI and run `gcloud auth login`, or set "
            "HARDTACK_GCLOUD");
  }
  command.emplace_back("compute");
  command.insert(command.end(), arguments.begin(), arguments.end());
  command.insert(command.end(),
                 {"--project=" + address.project, "--zone=" + address.zone, "--quiet"});
  return run_process(command, {.input = input});
}

/// Why gcloud failed, on one line. Its own error comes last and may take several lines. If that
/// only says that ssh or scp failed, the reason is what they printed before.
std::string complaint(const ProcessResult& gcloud) {
  std::string_view text = gcloud.err;
  const std::size_t error = text.rfind("ERROR: (gcloud");
  if (error == std::string_view::npos) {
    return text.empty() ? "gcloud " + gcloud.ending() : failure_reason(gcloud);
  }
  const std::string_view before = text.substr(0, std::min(error, text.find("\nRecommendation:")));
  const bool is_of_child = contains(text.substr(error), "exited with return code");
  text = is_of_child && !before.empty() ? before : text.substr(error);

  Words lines = split(text, '\n');
  for (std::string& line : lines) {
    std::erase(line, '\r');
    line.erase(0, line.find_first_not_of(" -"));
  }
  std::erase(lines, "");
  return printable(fmt::format("{}", fmt::join(lines, " ")));
}

/// Tries until it succeeds, or an instance should have booted.
template <typename Attempt>
void wait_for(std::string_view what, const Attempt& succeeds) {
  const Progress progress(fmt::format("waiting for {}", what));
  const auto deadline = std::chrono::steady_clock::now() + time_to_boot;
  while (!succeeds() && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(pause_between_tries);
  }
}

class GceHost : public Host {
 public:
  explicit GceHost(Address address) : address_(std::move(address)) {}

  const std::string& url() const override { return address_.url; }

  ProcessResult run(std::string_view script, const std::filesystem::path& input) const override {
    return result_of(ssh(script, input));
  }

  void upload(const std::filesystem::path& file, const std::string& path) const override {
    // Whether a shell reads scp's paths depends on its version, so no quoting of them is right.
    const std::string source = std::filesystem::absolute(file).string();
    if (!is_plain_operand(source, "-._/") || !is_plain_operand(path, "-._/"))
      return Host::upload(file, path);
    const ProcessResult result = connect("scp", {source, address_.login + ":" + path}, {});
    if (result.ok()) return;
    throw EnvironmentError("cannot copy {} to {}: {}", file.filename().string(), url(),
                           complaint(result))
        .with_hint("check that its disk has room, and run this again");
  }

  /// A new instance is said to run well before its sshd does, or knows the user's key.
  void wait_for_ssh() const {
    ProcessResult last;
    wait_for("ssh", [&] {
      last = ssh("true", {});
      return last.status != ssh_failed && !contains(last.err, "Could not SSH into the instance");
    });
    result_of(std::move(last));
  }

 private:
  ProcessResult connect(const std::string& verb, Words arguments,
                        const std::filesystem::path& input) const {
    arguments.insert(arguments.begin(), verb);
    const Words more =
        split_command(environment_variable("HARDTACK_GCLOUD_SSH_FLAGS").value_or(""));
    arguments.insert(arguments.end(), more.begin(), more.end());
    for (const char* option : {"BatchMode=yes", "ConnectTimeout=15", "ServerAliveInterval=30"}) {
      arguments.push_back(fmt::format("--{}-flag=-o{}", verb, option));
    }
    return gcloud_compute(address_, arguments, input);
  }

  ProcessResult ssh(std::string_view script, const std::filesystem::path& input) const {
    return connect("ssh", {address_.login, "--command=" + script_command(script), "--ssh-flag=-T"},
                   input);
  }

  ProcessResult result_of(ProcessResult gcloud) const {
    if (!gcloud.ok() && contains(gcloud.err, "ERROR: (gcloud")) gcloud.err = complaint(gcloud);
    return script_result(std::move(gcloud), url(),
                         fmt::format("check that {} logs in without asking anything, and run this "
                                     "again",
                                     address_.advice("ssh", address_.login)));
  }

  Address address_;
};

struct Instance {
  std::string status;
  std::string machine_type;

  bool is_starting() const { return status == "PROVISIONING" || status == "STAGING"; }
};

/// Gives nothing only if Google says that this very instance does not exist. A project that is not
/// found, a refusal and a network that is down say nothing of the kind, and throw.
std::optional<Instance> look_up(const Address& address) {
  const ProcessResult result = gcloud_compute(
      address, {"instances", "describe", address.instance, "--format=value(status,machineType)"});
  if (!result.ok()) {
    const std::string reason = complaint(result);
    const std::string missing =
        fmt::format("/zones/{}/instances/{}' was not found", address.zone, address.instance);
    if (contains(reason, missing)) return std::nullopt;
    throw EnvironmentError("cannot look up {}: {}", address.url, reason)
        .with_hint("check the project and the zone, and the account that `gcloud auth list` shows");
  }
  const Words fields = split(split(result.out, '\n').front(), '\t');
  if (fields.size() != 2) {
    throw EnvironmentError("gcloud describes {} as '{}'", address.url, printable(result.out))
        .with_hint("check that {} works", address.advice("instances describe", address.instance));
  }
  return Instance{.status = printable(fields[0]), .machine_type = split(fields[1], '/').back()};
}

/// Google refuses an image on a machine type of another architecture. So no instance is made that
/// the build cannot run on.
std::string image_family(std::string_view architecture, const GceDeployOptions& options) {
  if (architecture == "x86_64") return "debian-12";
  if (architecture != "aarch64") {
    throw UserError("Compute Engine has no machine for a build for {}", architecture)
        .with_hint("build with -t linux-x86_64");
  }
  if (options.machine_type.empty()) {
    throw UserError("the build is for aarch64, and an {} is x86_64", default_machine_type)
        .with_hint("add --machine-type t2a-standard-2, or build with -t linux-x86_64");
  }
  return "debian-12-arm64";
}

void create(const Address& address, std::string_view architecture, const DeployOptions& options,
            Steps& steps) {
  const std::string image = image_family(architecture, options.gce);
  const std::string type(options.gce.machine_type.empty() ? default_machine_type
                                                          : options.gce.machine_type);
  const std::string what = fmt::format("{} ({}, {})", address.instance, type, image);
  if (options.dry_run) {
    steps.add({"instance", Outcome::planned, fmt::format("create {}, and deploy to it", what)});
    return;
  }
  ProcessResult result;
  {
    const Progress progress("creating " + what);
    // A model's server calls none of Google's APIs, so its machine gets no right to.
    result = gcloud_compute(
        address, {"instances", "create", address.instance, "--machine-type=" + type,
                  "--image-family=" + image, "--image-project=debian-cloud", "--no-service-account",
                  "--no-scopes", "--labels=created-by=hardtack"});
  }
  if (!result.ok()) {
    throw EnvironmentError("cannot create {}: {}", address.url, complaint(result))
        .with_hint("try another zone or --machine-type, or see to the project's quota and rights");
  }
  steps.add({"instance", Outcome::changed,
             fmt::format("created {}, which is billed until it is deleted", what)});
}

void check_running(const Address& address, const Instance& instance) {
  if (instance.status == "RUNNING") return;
  // TERMINATED, despite its sound, is an instance that was stopped and can be started.
  const bool is_stopped = instance.status == "TERMINATED" || instance.status == "STOPPED";
  if (is_stopped || instance.status == "SUSPENDED") {
    throw EnvironmentError("{} is {}", address.url, is_stopped ? "stopped" : "suspended")
        .with_hint(
            "run {} first",
            address.advice(is_stopped ? "instances start" : "instances resume", address.instance));
  }
  throw EnvironmentError("{} is not running: its status is {}", address.url, instance.status)
      .with_hint("try again once that is over");
}

void report_existing(const Address& address, const Instance& instance, const DeployOptions& options,
                     Steps& steps) {
  const std::string what = fmt::format("{} ({})", address.instance, instance.machine_type);
  const std::string& wanted = options.gce.machine_type;
  if (options.host.remove) {
    steps.add({"instance", Outcome::unchanged,
               fmt::format("{} stays, and is billed until {}", what,
                           address.advice("instances delete", address.instance))});
  } else if (!wanted.empty() && wanted != instance.machine_type) {
    steps.add({"instance", Outcome::warning,
               fmt::format("{} exists already, and is not changed to {}", what, wanted)});
  } else {
    steps.add({"instance", Outcome::unchanged, what + " is running"});
  }
}

std::unique_ptr<Host> reach(const Address& address, std::string_view architecture,
                            const DeployOptions& options, Steps& steps) {
  std::optional<Instance> instance = look_up(address);
  const bool was_starting = instance && instance->is_starting();
  if (was_starting) {
    wait_for(address.instance + " to start", [&] {
      instance = look_up(address);
      return !instance || !instance->is_starting();
    });
  }

  if (instance) {
    check_running(address, *instance);
    report_existing(address, *instance, options, steps);
  } else if (options.host.remove) {
    steps.add({"instance", Outcome::unchanged,
               fmt::format("there is no {} in {}", address.instance, address.zone)});
    return nullptr;
  } else if (options.gce.create) {
    create(address, architecture, options, steps);
    if (options.dry_run) return nullptr;
  } else {
    throw UserError("there is no instance {} in zone {} of project {}", address.instance,
                    address.zone, address.project)
        .with_hint("check the address{}", options.host.rollback ? "" : ", or add --create");
  }

  auto host = std::make_unique<GceHost>(address);
  // Also if it was there: an earlier --create may have been killed while it waited.
  if (options.gce.create || was_starting) host->wait_for_ssh();
  return host;
}

}  // namespace

void deploy_to_gce(const std::filesystem::path& built, const std::string& destination,
                   const DeployOptions& options) {
  const Address address = read_address(destination);
  check_flags(options);
  deploy_to_linux(built, destination, options, [&](Steps& steps, std::string_view architecture) {
    return reach(address, architecture, options, steps);
  });
}

}  // namespace hardtack
