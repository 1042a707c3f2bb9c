#include "deploy/linux.h"

#include <charconv>
#include <nlohmann/json.hpp>
#include <random>

#include "deploy/processor.h"
#include "deploy/release.h"
#include "deploy/trial.h"
#include "run/ssh/connection.h"
#include "support/error.h"
#include "support/progress.h"
#include "support/shell.h"
#include "support/text.h"
#include "support/units.h"

namespace hardtack {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t longest_name = 200;
constexpr int systemd_with_credentials = 247;

class PlainSshHost : public Host {
 public:
  explicit PlainSshHost(SshHost ssh) : ssh_(std::move(ssh)) {}

  const std::string& url() const override { return ssh_.url(); }
  ProcessResult run(std::string_view script, const fs::path& input) const override {
    return ssh_.run(script, input);
  }

 private:
  SshHost ssh_;
};

/// All that is to be installed, checked as far as can be done without the host.
struct Installation {
  Payload payload;
  Target target;
  std::optional<Service> service;
  Trial trial;
};

void check_flags(const LinuxDeployOptions& options) {
  if (options.user && options.system)
    throw UserError("only one of --user and --system can be given");
  if (options.rollback && options.remove) {
    throw UserError("only one of --rollback and --remove can be given");
  }
}

Installation prepare(const fs::path& built, const DeployOptions& options) {
  const Payload payload = find_payload(built, options.name);
  check_hashes(payload);
  const Target target = target_of(payload);
  std::optional<Service> service;
  if (payload.is_server) {
    service = read_service(options.host.service);
  } else if (options.host.service != ServiceOptions()) {
    throw UserError("{} is no server, so it takes no port, address, token or other flag of one",
                    payload.program.path)
        .with_hint("build it with --emit server");
  }
  return {payload, target, service, Trial(payload, target, options.host.trial, options.name)};
}

std::string deployment_name(const fs::path& built, const DeployOptions& options) {
  std::string name =
      options.host.as.empty() ? find_payload(built, options.name).name : options.host.as;
  if (is_plain_name(name) && name.size() <= longest_name) return name;
  throw UserError("'{}' cannot name a service", printable(name))
      .with_hint("give --as up to {} letters, digits, '_', '-' and '.'", longest_name);
}

std::string flag(bool is_on) { return is_on ? "yes" : ""; }

/// One run of the command against one host.
class Deployment {
 public:
  Deployment(const Host& host, std::string name, const DeployOptions& options, Steps& steps)
      : host_(host), name_(std::move(name)), options_(options), steps_(steps) {}

  void install(const Installation& installation) {
    const auto& [payload, target, service, trial] = installation;
    for (const ManifestFile& file : payload.files()) hashes_ += file.sha256 + " ";
    survey("install");
    const ProbedDevice device = read_probe(found_["probe"]);
    check_processor(payload, target, device, host_.url());
    steps_.add({"processor", Outcome::checked,
                fmt::format("{} runs code for {}", device.target.cpu, payload.target)});
    check_nothing_is_lost(service);
    if (service) check_systemd(*service);

    Release release = make_release(payload, target.architecture.name, service, site());
    units_ = release.units;
    const bool has_sent = upload(payload);
    if (release.id == found_["current"] && !has_sent && !trial.has_given_data()) {
      steps_.add(
          {"verify", Outcome::unchanged, "these very files were tried when they were deployed"});
    } else if (options_.dry_run) {
      steps_.add({"verify", Outcome::planned, "run each model there, and compare its outputs"});
    } else {
      trial.run(host_, {locate(payload.program), payload.weights ? locate(*payload.weights) : ""},
                steps_);
    }

    release.variables["token"] = service ? service->token : "";
    run_job("install", release.variables, service.has_value());
    if (!options_.dry_run && (has_sent || !found_["has_uploads"].empty()))
      call_uploads("tidy_uploads");
  }

  void roll_back() {
    survey("rollback");
    if (would_lose_token() && !found_["previous_is_open"].empty()) {
      steps_.add({"token", Outcome::warning,
                  "the release before asks for none, so anyone who reaches it is served: to keep "
                  "one, deploy that build with --token-file"});
    }
    run_job("rollback", {}, false);
  }

  void remove() {
    survey("remove");
    run_job("remove", {}, false);
    if (!found_["has_uploads"].empty()) call_uploads("remove_uploads");
  }

  /// Empty unless a server is deployed. The address is the host's own.
  std::string url() const {
    if (result_["address"].empty()) return "";
    return "http://" + endpoint(result_["address"], result_["port"]);
  }

  std::string program() const {
    if (result_["program"].empty()) return "";
    return fmt::format("{}/current/{}", found_["root"], result_["program"]);
  }

  void describe(nlohmann::ordered_json& report) const {
    report["scope"] = found_["scope"];
    report["folder"] = found_["root"];
    if (!program().empty()) {
      report["release"] = result_["release"];
      report["program"] = program();
    }
    if (!url().empty()) report["url"] = url();
    report["units"] = units_;
  }

 private:
  Site site() const {
    return {name_, found_["scope"] == "system" ? Scope::system : Scope::user, found_["root"]};
  }

  /// What every script is told, and `more`.
  Variables variables(Variables more) const {
    more.insert({{"name", name_}, {"hashes", hashes_}, {"dry_run", flag(options_.dry_run)}});
    for (const char* key : {"scope", "root", "units", "uploads"}) more.emplace(key, found_[key]);
    return more;
  }

  void survey(const std::string& action) {
    const Progress progress("Looking at " + host_.url());
    const LinuxDeployOptions& asked = options_.host;
    const Variables more = {{"action", action},
                            {"probe", std::string(probe_script())},
                            {"scope", asked.system ? "system"
                                      : asked.user ? "user"
                                                   : ""}};
    found_ = run_script(host_, {{"store", "survey"}, variables(more), "survey"}, steps_);
  }

  /// Whether a release without a token would take one away, and the user has not allowed that.
  bool would_lose_token() const {
    return !found_["has_token"].empty() && !options_.host.service.no_token;
  }

  /// A flag that was forgotten must neither stop a server nor open it to all.
  void check_nothing_is_lost(const std::optional<Service>& service) const {
    if (found_["address"].empty()) return;
    if (!service) {
      throw UserError("{} is a server on {}, and this build has only an executable", name_,
                      host_.url())
          .with_hint(
              "build it with --emit server; or give it another name with --as, or use "
              "--remove first");
    }
    if (!would_lose_token() || !service->token.empty()) return;
    throw UserError("{} asks for a token on {}, and none is given", name_, host_.url())
        .with_hint("give --token-file again, or --no-token to serve without one");
  }

  void check_systemd(const Service& service) const {
    const std::string text = found_["systemd"];
    const bool is_system = site().scope == Scope::system;
    if (text.empty()) {
      throw EnvironmentError("{} has no systemd {}that answers", host_.url(),
                             is_system ? "" : "for the user ")
          .with_hint("{}", is_system
                               ? "a server needs it; an executable does not: build with --emit exe"
                               : "a user's needs pam_systemd in sshd; or log in as a user who "
                                 "has sudo without a password");
    }
    int version = 0;
    std::from_chars(text.data(), text.data() + text.size(), version);
    if (is_system && !service.token.empty() && version < systemd_with_credentials) {
      throw EnvironmentError(
          "{} has systemd {}, and it takes {} to hand a system's service a token", host_.url(),
          version, systemd_with_credentials)
          .with_hint("deploy with --user");
    }
  }

  void call_uploads(std::string_view function, const Variables& more = {}) {
    run_script(host_, {{"uploads"}, variables(more), function}, steps_);
  }

  /// Whether the host lacked any file.
  bool upload(const Payload& payload) {
    bool lacked_any = false;
    for (const ManifestFile& file : payload.files()) {
      if (!found_[file.sha256].empty()) {
        steps_.add({"upload", Outcome::unchanged, "the host has " + file.path});
        continue;
      }
      if (!options_.dry_run) {
        const Progress progress(fmt::format("Copying {} to {}", file.path, host_.url()));
        if (!lacked_any) call_uploads("open_uploads");
        const std::string part =
            fmt::format("{}/{}.{:08x}", found_["uploads"], file.sha256, std::random_device()());
        host_.upload(payload.folder / file.path, part);
        call_uploads("receive", {{"part", part}, {"hash", file.sha256}, {"file", file.path}});
      }
      steps_.add({"upload", options_.dry_run ? Outcome::planned : Outcome::changed,
                  fmt::format("send {}, {}", file.path, format_bytes(file.bytes))});
      lacked_any = true;
    }
    return lacked_any;
  }

  /// The shell looks when the time comes, since another deployment may store the upload meanwhile.
  std::string locate(const ManifestFile& file) const {
    const std::string stored = fmt::format("{}/files/{}", found_["root"], file.sha256);
    if (found_[file.sha256] == stored) return shell_word(stored);
    return fmt::format(R"sh("$(file={}; [ -f "$file" ] || file={}; printf %s "$file")")sh",
                       shell_word(found_["uploads"] + "/" + file.sha256), shell_word(stored));
  }

  void run_job(const std::string& action, Variables more, bool is_service) {
    const Progress progress(fmt::format("Working on {}", host_.url()));
    more["action"] = action;
    more["is_service"] = flag(is_service);
    more["health_timeout"] = std::to_string(health_timeout(options_.host.service));
    const Script job{{"lock", "store", "service", "job"}, variables(more), "run_job"};
    const Script launch{
        .files = {"launch"},
        .variables = variables({{"job", job.text()}, {"is_service", flag(is_service)}}),
        .function = "launch",
        .needs_sudo = !found_["sudo"].empty()};
    result_ = run_script(host_, launch, steps_);
    if (result_["finished"].empty()) {
      throw EnvironmentError("the job on {} was stopped before its end", host_.url())
          .with_hint("run this again, which finishes it");
    }
    if (!url().empty() && !is_loopback(result_["address"]) && result_["has_token"].empty()) {
      steps_.add({"token", Outcome::warning,
                  "there is none, so whoever reaches the port can use the server"});
    }
  }

  const Host& host_;
  std::string name_;
  const DeployOptions& options_;
  Steps& steps_;
  std::string hashes_;
  std::map<std::string, std::string> units_;
  Answers found_;   ///< By the survey.
  Answers result_;  ///< Of the job.
};

void print_json(const std::string& name, const std::string& destination, const Steps& steps,
                bool is_dry_run, const Deployment* deployment) {
  nlohmann::ordered_json report = {{"name", name},
                                   {"destination", destination},
                                   {"dry_run", is_dry_run},
                                   {"changed", steps.has(Outcome::changed)}};
  if (deployment != nullptr) deployment->describe(report);
  report["steps"] = nlohmann::ordered_json::array();
  for (const Step& step : steps.all()) {
    report["steps"].push_back(
        {{"name", step.name}, {"outcome", name_of(step.outcome)}, {"detail", step.detail}});
  }
  fmt::print("{}\n", report.dump(2, ' ', false, nlohmann::json::error_handler_t::replace));
}

std::string conclusion(const std::string& name, const Steps& steps, bool is_dry_run,
                       const Deployment* deployment) {
  if (is_dry_run) {
    return steps.has(Outcome::planned) ? "This was a dry run, so nothing changed."
                                       : "There is nothing to do.";
  }
  const std::string_view start = steps.has(Outcome::changed) ? "" : "Nothing changed. ";
  if (deployment == nullptr || deployment->program().empty()) {
    return fmt::format("{}{} is not on the host.", start, name);
  }
  if (deployment->url().empty())
    return fmt::format("{}The host has {}", start, deployment->program());
  return fmt::format("{}The host serves {} at {}", start, name, deployment->url());
}

}  // namespace

void deploy_to_linux(const fs::path& built, const std::string& destination,
                     const DeployOptions& options, const Connect& connect) {
  check_flags(options.host);
  const std::string name = deployment_name(built, options);
  std::optional<Installation> installation;
  if (!options.host.rollback && !options.host.remove) installation = prepare(built, options);

  Steps steps(options.json);
  const std::unique_ptr<Host> host =
      connect(steps, installation ? installation->target.architecture.name : "");
  std::unique_ptr<Deployment> deployment;
  if (host) {
    deployment = std::make_unique<Deployment>(*host, name, options, steps);
    if (installation) deployment->install(*installation);
    if (options.host.rollback) deployment->roll_back();
    if (options.host.remove) deployment->remove();
  }
  if (options.json) return print_json(name, destination, steps, options.dry_run, deployment.get());
  fmt::print("\n{}\n", printable(conclusion(name, steps, options.dry_run, deployment.get())));
}

void deploy_over_ssh(const fs::path& built, const std::string& destination,
                     const DeployOptions& options) {
  const SshHost ssh(destination);
  deploy_to_linux(built, destination, options,
                  [&](Steps&, std::string_view) { return std::make_unique<PlainSshHost>(ssh); });
}

}  // namespace hardtack
