#include "backend/cpu/print_program.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "backend/lowering/program_printer.h"

namespace hardtack::cpu {
namespace {

float work_per_tile(const plan::Launch& launch) {
  const double work = static_cast<double>(launch.operations.typical()) +
                      static_cast<double>(launch.bytes_moved.typical());
  const std::int64_t tiles = std::max<std::int64_t>(launch.tiles.typical(), 1);
  return static_cast<float>(std::ceil(work / static_cast<double>(tiles)));
}

/// A launch returns when its kernel is done, so what that wrote can be read where it is.
class Printer final : public lowering::ProgramPrinter {
 public:
  using ProgramPrinter::ProgramPrinter;

 private:
  std::string seed_address() const override { return "&f->call.seed"; }

  std::string fetch(const plan::Pointer& at, DType) override { return pointer(at); }
  bool fetches_wait() const override { return false; }

  void print_launch(const plan::Launch& launch, const lowering::Function& function) override {
    out().open("const {}_args args =", function.name);
    for (const auto& [field, value] : pointer_arguments(launch))
      out().line(".{} = {},", field, value);
    for (const auto& [field, value] : size_arguments(launch)) out().line(".{} = {},", field, value);
    out().close(";");
    const std::string job =
        fmt::format("&f->call, {}, {}, &args, {}, {}", launches_++, function.name, tiles_of(launch),
                    kernel::c_literal(work_per_tile(launch)));
    if (launch.scratch) {
      out().line("ht_launch_with({}, {}.offset, {});", job, block(*launch.scratch),
                 size(launch.scratch_bytes));
    } else {
      out().line("ht_launch({});", job);
    }
  }

  void print_data_checks(std::span<const plan::Step> checks) override {
    for (const plan::Step& step : checks) {
      print_failure("!" + flag(*lowering::checked_flag(step)), false, step,
                    step.as<plan::Check>()->message);
    }
  }

  int launches_ = 0;
};

}  // namespace

std::string print_program(const lowering::Planned& planned) { return Printer(planned).print(); }

}  // namespace hardtack::cpu
