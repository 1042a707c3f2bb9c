// The host's half of runtime/firmware/harness.c, which describes the files that they exchange.
#include "run/firmware_runner.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <limits>

#include "run/firmware.h"
#include "run/stream_data.h"
#include "support/files.h"
#include "support/process.h"
#include "support/progress.h"
#include "support/text.h"
#include "support/units.h"

namespace hardtack {
namespace {

namespace fs = std::filesystem;

// As in runtime/firmware/harness.c, runtime/hardtack.h and Arm's fault status register.
enum class Failure : std::uint8_t { refused, out_of_memory, faulted };
constexpr std::int64_t not_timed = -1;
constexpr std::int64_t not_given = -1;
constexpr std::int64_t bad_shape = 2;
constexpr std::int64_t bad_data = 3;
constexpr std::int64_t undefined_instruction = 1 << 16;

class Request {
 public:
  void add(std::int64_t number) { append(std::as_bytes(std::span(&number, 1))); }

  void add(const Tensor& tensor) {
    add(tensor.rank());
    for (const std::int64_t extent : tensor.extents()) add(extent);
    add(std::ssize(tensor.bytes()));
    append(tensor.bytes());
  }

  std::span<const std::byte> bytes() const { return bytes_; }

 private:
  void append(std::span<const std::byte> more) {
    bytes_.insert(bytes_.end(), more.begin(), more.end());
  }

  std::vector<std::byte> bytes_;
};

class Reply {
 public:
  explicit Reply(const fs::path& file) : bytes_(read_file(file)) {}

  std::int64_t number() {
    std::int64_t number = 0;
    take(std::as_writable_bytes(std::span(&number, 1)));
    return number;
  }

  double seconds() { return static_cast<double>(number()) / 1e9; }

  Tensor tensor(DType dtype) {
    Extents extents(number());
    for (std::int64_t& extent : extents) extent = number();
    Tensor tensor(dtype, extents);
    const std::int64_t bytes = number();
    HT_ASSERT(bytes == std::ssize(tensor.bytes()));
    take(tensor.mutable_bytes());
    return tensor;
  }

  std::string_view rest() const { return std::string_view(bytes_).substr(position_); }

 private:
  void take(std::span<std::byte> to) {
    HT_ASSERT(to.size() <= rest().size());
    std::ranges::copy(std::as_bytes(std::span(rest())).first(to.size()), to.begin());
    position_ += to.size();
  }

  std::string bytes_;
  std::size_t position_ = 0;
};

class FirmwareRunner : public Runner {
 public:
  FirmwareRunner(const Built& built, const Target& target, fs::path qemu)
      : model_(built.model), board_(board_for(target)), qemu_(std::move(qemu)) {
    // The table of ports and the messages share that memory, and must leave the linker room.
    constexpr std::int64_t other_constants = 256 << 10;
    if (model_.weights_bytes + other_constants > Board::memory_bytes) refuse_for_memory(0);
    firmware_ = link_firmware(built, target);
  }

  NamedTensors run(const NamedTensors& inputs, const RunOptions& options) override {
    const Progress progress(fmt::format("Running {} ({})", model_.name, board_.name));
    const StreamData data(model_, inputs);
    Reply reply = execute(data, options, not_timed, false);
    std::vector<std::vector<Tensor>> history(model_.outputs.size());
    for (std::int64_t step = 0; step < data.steps(); ++step) {
      for (std::size_t i = 0; i < history.size(); ++i)
        history[i].push_back(reply.tensor(model_.outputs[i].dtype));
    }
    return data.gather(history);
  }

  Timing time(const NamedTensors& inputs, const RunOptions& options,
              const TimingOptions& timing) override {
    const Progress progress(fmt::format("Timing {} ({})", model_.name, board_.name));
    const StreamData data(model_, inputs);
    const auto nanoseconds = static_cast<std::int64_t>(std::clamp(timing.seconds, 0.0, 1e6) * 1e9);
    std::vector<double> samples;
    for (Reply reply = execute(data, options, nanoseconds, false); !reply.rest().empty();)
      samples.push_back(reply.seconds());
    std::ranges::sort(samples);
    return {.runs = std::ssize(samples),
            .median = samples.at(samples.size() / 2),
            .fastest = samples.front(),
            .steps = timing.layers ? fastest_layers(execute(data, options, nanoseconds / 2, true))
                                   : std::vector<double>()};
  }

 private:
  std::vector<double> fastest_layers(Reply reply) const {
    std::vector<double> fastest(model_.steps.size(), std::numeric_limits<double>::infinity());
    while (!reply.rest().empty()) {
      reply.seconds();  // Of the whole run.
      for (double& seconds : fastest) seconds = std::min(seconds, reply.seconds());
    }
    return fastest;
  }

  Reply execute(const StreamData& data, const RunOptions& options, std::int64_t nanoseconds,
                bool layers) const {
    if (options.threads > 1) {
      throw UserError("a {} has one core, so it cannot run {} threads", board_.cpu, options.threads)
          .with_hint("leave out --threads");
    }
    Request request;
    request.add(static_cast<std::int64_t>(options.seed));
    request.add(data.steps());
    request.add(nanoseconds);
    request.add(layers ? 1 : 0);
    for (std::int64_t step = 0; step < data.steps(); ++step) {
      for (std::size_t i = 0; i < model_.inputs.size(); ++i) {
        const std::optional<Tensor> input = data.input(i, step);
        input ? request.add(*input) : request.add(not_given);
      }
    }

    const TempFolder folder;
    write_file(folder.path() / "request", request.bytes());
    const ProcessResult result =
        run_process({qemu_.string(), "-M", std::string(board_.name), "-display", "none", "-monitor",
                     "none", "-serial", "null", "-nic", "none", "-no-reboot", "-semihosting-config",
                     "enable=on,target=native", "-kernel", firmware_.image().string()},
                    {.folder = folder.path()});
    if (result.ok()) return Reply(folder.path() / "reply");
    if (fs::exists(folder.path() / "failure")) rethrow(Reply(folder.path() / "failure"), data);
    throw EnvironmentError("qemu-system-arm {}: {}", result.ending(), printable(result.err))
        .with_hint("it must be version 6 or later, and $TMPDIR must have room");
  }

  [[noreturn]] void rethrow(Reply report, const StreamData& data) const {
    const auto failure = static_cast<Failure>(report.number());
    const std::int64_t number = report.number();
    const std::int64_t step = report.number();
    const std::string place = data.is_stacked() ? fmt::format("step {}: ", step) : "";
    const std::string reason = printable(report.rest());
    if (failure == Failure::out_of_memory) refuse_for_memory(number);
    if (failure == Failure::faulted) report_fault(number);
    if (number == bad_shape) {
      throw UserError("{}the model cannot run with {}: {}", place, data.shapes(), reason)
          .with_hint("axes that the model combines must agree, and keep to their bounds");
    }
    if (number == bad_data) {
      throw UserError("{}the model cannot run on this data: {}", place, reason)
          .with_hint("check the values of the inputs");
    }
    throw InternalError("the model failed with status {}: {}", number, reason);
  }

  [[noreturn]] void report_fault(std::int64_t status) const {
    if ((status & undefined_instruction) == 0) {
      throw InternalError("the compiled model {} faulted on {}, with status {:#x}", model_.name,
                          board_.name, status);
    }
    throw IllegalInstruction(
        EnvironmentError("{} uses an instruction that a {} lacks", model_.name, board_.cpu)
            .with_hint("build it with no --cc flag that asks for more"));
  }

  [[noreturn]] void refuse_for_memory(std::int64_t tensor_bytes) const {
    throw EnvironmentError(
        "{} is too large for the emulated board: {} has {} of memory, and the model needs {} for "
        "its weights and {} or more to run",
        model_.name, board_.name, format_bytes(Board::memory_bytes),
        format_bytes(model_.weights_bytes),
        format_bytes(tensor_bytes > 0 ? tensor_bytes : model_.workspace_bytes))
        .with_hint("check a part of it with --from and --to, or link it into firmware of your own");
  }

  ManifestModel model_;
  const Board& board_;
  fs::path qemu_;
  Firmware firmware_;
};

}  // namespace

Place firmware_place(const Target& target) {
  const std::optional<fs::path> qemu = find_program("qemu-system-arm");
  if (!qemu) {
    throw EnvironmentError("cannot find qemu-system-arm, which runs code for {} on this machine",
                           target.name)
        .with_hint("install it with `sudo apt install qemu-system-arm`");
  }
  const std::string name = fmt::format("qemu-system-arm -M {}", board_for(target).name);
  return {{.name = name, .emulated = true}, [target, program = *qemu](const Built& built) {
            return std::make_unique<FirmwareRunner>(built, target, program);
          }};
}

}  // namespace hardtack
