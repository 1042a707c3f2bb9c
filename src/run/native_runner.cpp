#include "run/native_runner.h"

#include <csignal>
#include <nlohmann/json.hpp>

#include "run/data/numpy.h"
#include "support/files.h"
#include "support/process.h"
#include "support/progress.h"
#include "support/text.h"

namespace hardtack {
namespace {

constexpr std::string_view inputs_file = "inputs.npz";
constexpr std::string_view outputs_file = "outputs.npz";

std::string_view without_prefix(std::string_view text, std::string_view prefix) {
  return text.starts_with(prefix) ? text.substr(prefix.size()) : text;
}

/// The executable fails as we do, with a status and `error:` and `hint:` lines.
[[noreturn]] void rethrow_failure(const std::string& name, const ProcessResult& result) {
  std::string message;
  std::string hint;
  for (const std::string& line : split(result.err, '\n')) {
    if (line.starts_with("hint: ")) hint = without_prefix(line, "hint: ");
    if (line.starts_with("error: ")) {
      // The temporary file means nothing to the user.
      message = without_prefix(without_prefix(line, "error: "), fmt::format("{}: ", inputs_file));
    }
  }
  if (result.status == 2) throw UserError("{}", message).with_hint("{}", hint);
  if (result.status == 3) throw EnvironmentError("{}", message).with_hint("{}", hint);
  if (result.signal == SIGKILL || result.signal == SIGTERM) {
    throw EnvironmentError("{} {}", name, result.ending())
        .with_hint("the machine may have run out of memory");
  }
  throw InternalError("the compiled model {} {}{}{}", name, result.ending(),
                      result.err.empty() ? "" : ":\n", result.err);
}

class NativeRunner : public Runner {
 public:
  explicit NativeRunner(const Built& built)
      : built_(built), executable_(std::filesystem::absolute(built.executable())) {}

  NamedTensors run(const NamedTensors& inputs, const RunOptions& options) override {
    const Progress progress("Running " + built_.model.name);
    const TempFolder folder;
    execute(folder, inputs, options, {"-o", std::string(outputs_file)});
    const NamedTensors saved = read_npz(folder.path() / outputs_file);
    NamedTensors outputs;
    for (const ManifestPort& port : built_.model.outputs) {
      HT_ASSERT(outputs.size() < saved.size());
      // NumPy lacks bfloat16, which comes back as float32.
      outputs.push_back({port.name, convert_tensor(saved[outputs.size()].tensor, port.dtype)});
    }
    return outputs;
  }

  Timing time(const NamedTensors& inputs, const RunOptions& options,
              const TimingOptions& timing) override {
    const Progress progress("Timing " + built_.model.name);
    const TempFolder folder;
    std::vector<std::string> arguments = {"--time", fmt::format("{}", timing.seconds)};
    if (timing.layers) arguments.emplace_back("--layers");
    const auto report = nlohmann::json::parse(execute(folder, inputs, options, arguments));
    return {.runs = report.at("runs").get<std::int64_t>(),
            .median = report.at("median").get<double>(),
            .fastest = report.at("min").get<double>(),
            .steps = report.value("steps", std::vector<double>())};
  }

 private:
  /// Gives what the executable printed.
  std::string execute(const TempFolder& folder, const NamedTensors& inputs,
                      const RunOptions& options, const std::vector<std::string>& arguments) const {
    std::vector<std::string> command = {executable_.string(), "--threads",
                                        std::to_string(options.threads), "--seed",
                                        std::to_string(options.seed)};
    command.insert(command.end(), arguments.begin(), arguments.end());
    if (!inputs.empty()) {
      write_npz(folder.path() / inputs_file, inputs);
      command.insert(command.end(), {"-i", std::string(inputs_file)});
    }
    const ProcessResult result = run_process(command, {.folder = folder.path()});
    if (!result.ok()) rethrow_failure(built_.model.name, result);
    return result.out;
  }

  Built built_;
  std::filesystem::path executable_;
};

}  // namespace

std::unique_ptr<Runner> make_native_runner(const Built& built) {
  return std::make_unique<NativeRunner>(built);
}

}  // namespace hardtack
