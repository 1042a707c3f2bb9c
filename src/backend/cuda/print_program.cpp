#include "backend/cuda/print_program.h"

#include "backend/lowering/program_printer.h"

namespace hardtack::cuda {
namespace {

class Printer final : public lowering::ProgramPrinter {
 public:
  using ProgramPrinter::ProgramPrinter;

 private:
  std::vector<std::string> own_fields() const override {
    std::vector<std::string> fields = {"ht_words* words"};
    if (fetches_) fields.insert(fields.end(), {"uint8_t flag", "int64_t number"});
    return fields;
  }

  std::string seed_address() const override { return "&f->words->seed"; }

  std::string fetch(const plan::Pointer& at, DType dtype) override {
    fetches_ = true;
    std::string address = dtype == DType::boolean ? "&f->flag" : "&f->number";
    out().line("HT_TRY(ht_fetch(&f->call, f->words, {}, {}));", address, pointer(at));
    return address;
  }

  bool fetches_wait() const override { return true; }

  void print_launch(const plan::Launch& launch, const lowering::Function& function) override {
    out().line("{}_args args;", function.name);
    for (const auto& [field, value] : pointer_arguments(launch))
      out().line("ht_point(args.{}, {});", field, value);
    for (const auto& [field, value] : size_arguments(launch))
      out().line("args.{} = {};", field, value);
    out().line("HT_TRY(ht_launch(&f->call, {0}, args, {1}, {0}_threads));", function.name,
               tiles_of(launch));
  }

  void print_data_checks(std::span<const plan::Step> checks) override {
    out().open("");
    out().open("const ht_check checks[] =");
    for (const plan::Step& step : checks) {
      out().line("{{{}, {}}},", pointer(*lowering::checked_flag(step)),
                 message_of(step, step.as<plan::Check>()->message));
    }
    out().close(";");
    out().line("HT_TRY(ht_queue_checks(&f->call, f->words, checks, {}));", checks.size());
    out().close();
  }

  bool fetches_ = false;
};

}  // namespace

std::string print_program(const lowering::Planned& planned) { return Printer(planned).print(); }

}  // namespace hardtack::cuda
