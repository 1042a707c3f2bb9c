#include "run/program_runner.h"

#include <algorithm>
#include <csignal>
#include <nlohmann/json.hpp>

#include "package/weights_file.h"
#include "run/data/numpy.h"
#include "support/files.h"
#include "support/process.h"
#include "support/progress.h"
#include "support/text.h"

namespace hardtack {
namespace {

constexpr std::string_view outputs_file = "outputs.npz";
constexpr std::string_view weights_file = "model.weights";

/// Inputs go by their order, because a zip archive cannot hold every name that a model can.
std::string input_file(std::size_t position) { return fmt::format("input_{}.npy", position); }

/// Our temporary files mean nothing to the user.
std::string_view without_input_file(std::string_view message) {
  constexpr std::string_view end = ".npy: ";
  const std::size_t at = message.find(end);
  return message.starts_with("input_") && at != std::string_view::npos
             ? message.substr(at + end.size())
             : message;
}

/// The executable fails as we do, with a status and `error:` and `hint:` lines.
[[noreturn]] void rethrow_failure(const std::string& name, const Location& location,
                                  const ProcessResult& result) {
  std::string message;
  std::string hint;
  for (const std::string& line : split(result.err, '\n')) {
    const std::string text = line.substr(line.find(' ') + 1);
    if (line.starts_with("error: ")) message = without_input_file(text);
    if (line.starts_with("hint: ")) hint = text;
  }
  if (result.status == 2 && !message.empty()) throw UserError("{}", message).with_hint("{}", hint);
  if (result.status == 3 && !message.empty())
    throw EnvironmentError("{}", message).with_hint("{}", hint);
  if (result.signal == SIGILL) {
    throw IllegalInstruction(
        EnvironmentError("{} uses an instruction that the processor lacks ({})", name,
                         location.name)
            .with_hint(
                "build it for that processor's target, with no --cc flag that asks for more"));
  }
  if (result.signal == SIGKILL || result.signal == SIGTERM) {
    throw EnvironmentError("{} {}", name, result.ending())
        .with_hint("the machine may have run out of memory");
  }
  throw InternalError("the compiled model {} {}{}{}", name, result.ending(),
                      result.err.empty() ? "" : ":\n", result.err);
}

/// The file that the executable reads its weights from, if they are not in it.
std::optional<std::filesystem::path> separate_weights_of(const Built& built) {
  if (built.model.options.weights != "separate") return std::nullopt;
  std::filesystem::path path =
      std::filesystem::absolute(built.folder) / weights_file_name(built.model.name);
  std::error_code unreadable;
  if (std::filesystem::is_regular_file(path, unreadable)) return path;
  throw UserError("{} is missing", printable(path.string())).with_hint("build it again");
}

class ProgramRunner : public Runner {
 public:
  ProgramRunner(Built built, std::filesystem::path executable, Location location, Launch launch)
      : built_(std::move(built)),
        executable_(std::move(executable)),
        location_(std::move(location)),
        launch_(std::move(launch)) {}

  NamedTensors run(const NamedTensors& inputs, const RunOptions& options) override {
    const Progress progress(activity("Running"));
    const TempFolder folder;
    execute(folder, inputs, options, {"-o", std::string(outputs_file)}, outputs_file);
    NamedTensors outputs = read_npz(folder.path() / outputs_file);
    HT_ASSERT(outputs.size() == built_.model.outputs.size());
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      // In a NumPy file, bfloat16 is float32 and the narrow types are untyped.
      outputs[i].tensor = convert_tensor(outputs[i].tensor, built_.model.outputs[i].dtype);
      outputs[i].kind = built_.model.outputs[i].kind;
    }
    return outputs;
  }

  Timing time(const NamedTensors& inputs, const RunOptions& options,
              const TimingOptions& timing) override {
    const Progress progress(activity("Timing"));
    const TempFolder folder;
    std::vector<std::string> arguments = {"--time", fmt::format("{}", timing.seconds)};
    if (timing.layers) arguments.emplace_back("--layers");
    const auto report = nlohmann::json::parse(execute(folder, inputs, options, arguments));
    return {.runs = report.at("runs").get<std::int64_t>(),
            .median = report.at("median").get<double>(),
            .fastest = report.at("min").get<double>(),
            .steps = report.value("steps", std::vector<double>()),
            .peak = report.value("peak", 0.0),
            .bandwidth = report.value("bandwidth", 0.0)};
  }

 private:
  std::string activity(std::string_view verb) const {
    return fmt::format("{} {} ({})", verb, built_.model.name, location_.name);
  }

  /// State may be left out, so what is there goes by name.
  std::string label_of(const std::string& input) const {
    const auto is_it = [&](const ManifestPort& port) { return port.fed_by && port.name == input; };
    return std::ranges::any_of(built_.model.inputs, is_it) ? input + "=" : "";
  }

  /// Gives what the executable printed.
  std::string execute(const TempFolder& folder, const NamedTensors& inputs,
                      const RunOptions& options, const std::vector<std::string>& arguments,
                      std::string_view output = {}) const {
    std::vector<std::string> command = {"--threads", std::to_string(options.threads), "--seed",
                                        std::to_string(options.seed), "--packed"};
    command.insert(command.end(), arguments.begin(), arguments.end());
    if (const std::optional<std::filesystem::path> weights = separate_weights_of(built_)) {
      std::filesystem::create_symlink(*weights, folder.path() / weights_file);
      command.insert(command.end(), {"--weights", std::string(weights_file)});
    }
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      write_npy(folder.path() / input_file(i), inputs[i].tensor);
      command.insert(command.end(), {"-i", label_of(inputs[i].name) + input_file(i)});
    }
    const ProcessResult result =
        launch_({executable_, command, folder.path(), std::string(output)});
    if (!result.ok()) rethrow_failure(built_.model.name, location_, result);
    return result.out;
  }

  Built built_;
  std::filesystem::path executable_;
  Location location_;
  Launch launch_;
};

}  // namespace

Launch launch_here(std::vector<std::string> emulator) {
  return [emulator = std::move(emulator)](const Invocation& invocation) {
    std::vector<std::string> command = emulator;
    command.push_back(invocation.executable.string());
    command.insert(command.end(), invocation.arguments.begin(), invocation.arguments.end());
    return run_process(command, {.folder = invocation.folder});
  };
}

std::unique_ptr<Runner> program_runner(const Built& built, const std::filesystem::path& executable,
                                       const Location& location, Launch launch) {
  return std::make_unique<ProgramRunner>(built, executable, location, std::move(launch));
}

Place program_place(const Location& location, Launch launch) {
  return {location, [location, launch = std::move(launch)](const Built& built) {
            return program_runner(built, built.executable(), location, launch);
          }};
}

}  // namespace hardtack
