#include "deploy/trial.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "run/compare.h"
#include "run/data/input_files.h"
#include "run/data/packing.h"
#include "run/program_runner.h"
#include "run/seeded_inputs.h"
#include "run/signature.h"
#include "run/ssh/invocation.h"
#include "run/test_data.h"
#include "support/files.h"
#include "support/shell.h"
#include "support/text.h"

namespace hardtack {
namespace {

namespace fs = std::filesystem;

/// Sequences are empty and optionals absent, which is all that their manifest vouches for.
NamedTensors typical_inputs(const ManifestModel& model, Variety variety) {
  std::mt19937_64 random(0);  // NOLINT(cert-msc32-c,cert-msc51-cpp): every run has the same data.
  NamedTensors inputs;
  for (const ManifestPort& port : model.inputs) {
    if (is_packed(port.kind)) {
      const Contents nothing =
          port.kind == PortKind::sequence ? Contents(std::in_place) : Contents();
      append_packed(inputs, port.name, port.kind, port.dtype, nothing);
    }
    if (port.kind != PortKind::tensor) continue;
    Extents extents;
    for (const ManifestAxis& axis : port.axes)
      extents.push_back(axis.extent.value_or(axis.typical));
    const Variety suited = port.pixels.empty() ? variety : Variety::wide;
    inputs.push_back({port.name, seeded_tensor(port.dtype, extents, suited, random)});
  }
  return inputs;
}

std::vector<DeclaredInput> outputs_of(const ManifestModel& model) {
  ManifestModel reversed;
  reversed.inputs = model.outputs;
  return inputs_of(reversed);
}

/// The ways to start a program of the target here, best first. The empty one is without an
/// emulator.
std::vector<std::vector<std::string>> local_emulators(const Target& target) {
  std::vector<std::vector<std::string>> ways;
  if (target.architecture.name == host_target().architecture.name) ways.emplace_back();
  const std::string name = fmt::format("qemu-{}", target.architecture.name);
  for (const std::string& qemu : {name, name + "-static"}) {
    if (find_program(qemu)) ways.push_back({qemu, "-cpu", "max"});
  }
  return ways;
}

}  // namespace

/// One model of the payload, here and on the host.
class Trial::Subject {
 public:
  Subject(const Trial& trial, const ManifestModel& model, const Host& host,
          const RemoteFiles& files)
      : trial_(trial),
        payload_(trial.payload_),
        built_{.folder = payload_.folder, .target = payload_.target, .model = model},
        host_(host),
        files_(files) {
    // Or the runner would look for the model's own file, and send that along with each run.
    built_.model.options.weights.clear();
  }

  Step check(const Case& given) const {
    std::string source = "what --expect gives";
    const NamedTensors expected =
        given.expected.empty() ? run_here(given.inputs, source) : given.expected;
    const NamedTensors found = run_there(given.inputs);
    const std::string subject = fmt::format("{} on {}", built_.model.name, given.title);
    if (expected.empty()) {
      return {"verify", Outcome::warning,
              subject +
                  " runs, but nothing was compared: this machine cannot run the build, so "
                  "give -i and --expect"};
    }
    const NamedTensors references = unpacked(expected);
    const double error = compare_all(unpacked(found), references, subject, source);
    return {"verify", Outcome::checked,
            fmt::format("{} agrees with {} ({} of {} outputs, largest error {:.2g})", subject,
                        source, references.size(), unpacked(found).size(), error)};
  }

  /// A BUILT has no graph to show which integers are valid, so the data gets plainer until it
  /// suits.
  Step check_seeded() const {
    std::string refusal;
    for (const Variety variety : {Variety::modest, Variety::plain}) {
      try {
        return check({"seeded inputs", typical_inputs(built_.model, variety)});
      } catch (const UserError& error) {
        refusal = error.what();
      }
    }
    // Data can be given for only one model, so that must be enough for a server of several.
    if (trial_.has_given_data()) {
      return {"verify", Outcome::warning,
              fmt::format("{} was not run, as it refuses seeded inputs: {}", built_.model.name,
                          refusal)};
    }
    throw UserError("{} refuses seeded inputs: {}", built_.model.name, refusal)
        .with_hint("give real ones with --name {} -i INPUT", built_.model.name);
  }

 private:
  /// What comes between the program and the arguments of an executable.
  std::vector<std::string> verb() const {
    if (!payload_.is_server) return {};
    return {"run", "--model", built_.model.name};
  }

  NamedTensors run_with(const std::string& place, const Launch& launch,
                        const NamedTensors& inputs) const {
    const fs::path program = fs::absolute(payload_.folder / payload_.program.path);
    return program_runner(built_, program, {.name = place}, launch)->run(inputs, {});
  }

  /// Empty if this machine has no way. Otherwise `source` tells which it took.
  NamedTensors run_here(const NamedTensors& inputs, std::string& source) const {
    if (!is_executable(payload_.folder / payload_.program.path)) return {};
    std::vector<std::string> first = verb();
    if (payload_.weights) {
      first.insert(first.end(),
                   {"--weights", fs::absolute(payload_.folder / payload_.weights->path)});
    }
    for (const std::vector<std::string>& emulator : local_emulators(trial_.target_)) {
      const auto launch = [&](Invocation invocation) {
        invocation.arguments.insert(invocation.arguments.begin(), first.begin(), first.end());
        return launch_here(emulator)(invocation);
      };
      source = emulator.empty() ? "this machine" : emulator.front() + " here";
      try {
        return run_with(source, launch, inputs);
      } catch (const EnvironmentError&) {
        continue;  // The processor is too old for it.
      }
    }
    return {};
  }

  NamedTensors run_there(const NamedTensors& inputs) const {
    std::string command = files_.program;
    for (const std::string& word : verb()) command += " " + shell_word(word);
    if (payload_.weights) command += " --weights " + files_.weights;
    const auto launch = [&](const Invocation& invocation) {
      const RemoteInvocation remote(invocation, command);
      return remote.finish(host_.run(remote.script(), remote.input()), host_.url(),
                           "build it for a target that is static, such as linux-x86_64, and see "
                           "that the host's ~/.cache may hold programs");
    };
    return run_with(host_.url(), launch, inputs);
  }

  /// Gives the largest error.
  double compare_all(const NamedTensors& found, const NamedTensors& references,
                     const std::string& subject, const std::string& source) const {
    const Tolerance tolerance{trial_.options_.rtol, trial_.options_.atol};
    double error = 0;
    for (const auto& [name, reference, kind] : references) {
      const auto output = std::ranges::find(found, name, &NamedTensor::name);
      const Comparison comparison = output == found.end()
                                        ? Comparison{.difference = "it is missing"}
                                        : compare(name, output->tensor, reference, tolerance);
      if (!comparison.agrees()) {
        throw EnvironmentError("{}: {} disagrees with {}, so nothing was deployed: \"{}\": {}",
                               host_.url(), subject, source, printable(name), comparison.difference)
            .with_hint("if that is near enough, as it may be in int8, give --rtol and --atol");
      }
      error = std::max(error, comparison.max_error);
    }
    return error;
  }

  const Trial& trial_;
  const Payload& payload_;
  Built built_;
  const Host& host_;
  const RemoteFiles& files_;
};

Trial::Trial(Payload payload, Target target, const TrialOptions& options, const std::string& name)
    : payload_(std::move(payload)), target_(std::move(target)), options_(options) {
  if (options.inputs.empty() && options.expected.empty()) return;
  const std::vector<ManifestModel>& models = payload_.models;
  const auto model =
      models.size() == 1 ? models.begin() : std::ranges::find(models, name, &ManifestModel::name);
  if (model == models.end()) {
    throw UserError("{} holds several models, and -i and --expect are for one",
                    payload_.program.path)
        .with_hint("say which, as in --name {}", models.front().name);
  }
  given_model_ = model->name;
  read_cases(*model, options);
}

void Trial::read_cases(const ManifestModel& model, const TrialOptions& options) {
  std::vector<TestData> files = {{"the given inputs", options.inputs, options.expected}};
  std::error_code unreadable;
  if (options.expected.size() == 1 && fs::is_directory(options.expected.front(), unreadable)) {
    files = find_test_data(options.expected.front());
  }
  for (const TestData& data : files) {
    Case read{data.title,
              read_inputs(options.inputs.empty() ? data.inputs : options.inputs, inputs_of(model))};
    if (!options.expected.empty()) {
      read.expected = read_expected_outputs(data.outputs, outputs_of(model));
      if (read.expected.empty()) throw UserError("--expect gives no output of {}", model.name);
    }
    given_.push_back(std::move(read));
  }
}

void Trial::run(const Host& host, const RemoteFiles& files, Steps& steps) const {
  for (const ManifestModel& described : payload_.models) {
    const Subject model(*this, described, host, files);
    if (described.name != given_model_) {
      steps.add(model.check_seeded());
      continue;
    }
    for (const Case& given : given_) steps.add(model.check(given));
  }
}

}  // namespace hardtack
