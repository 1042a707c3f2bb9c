// For Solana, a model becomes NAME.so and NAME.idl.json, beside C that gives the same bits off
// chain.
#include <algorithm>

#include "backend/solana/native.h"
#include "driver/back_end.h"
#include "driver/limits.h"
#include "driver/solana_program.h"
#include "package/solana_caller.h"
#include "package/solana_idl.h"
#include "support/error.h"
#include "support/files.h"
#include "support/text.h"

namespace hardtack {
namespace {

solana::Options options_for(const ModelSource& source, const Target& target) {
  solana::Options options{.precision = precision_of(source, target)};
  if (const std::optional<std::int64_t> bytes = source.weights_account_bytes)
    options.largest_weights_part = std::min(options.largest_weights_part, *bytes);
  return options;
}

std::unique_ptr<PlannedModel> plan(const Model& model, const ModelSource& source,
                                   const Target& target, const StageObserver& observe) {
  return std::make_unique<solana::NativeModel>(model, options_for(source, target), observe);
}

Graph reduce(const Model& model, Precision precision) {
  return solana::graph_on_chain(model, precision);
}

struct Candidate {
  std::unique_ptr<solana::NativeModel> model;
  SolanaProgram program;
};

/// Bytes cost rent, so the larger packing must save a transaction to be chosen.
Candidate cheapest_program(const Model& model, const ModelJob& job) {
  const std::string& name = job.files.name;
  const auto link = [&](const solana::NativeModel& planned) {
    check_fit(planned.footprint(), job.target);
    job.report("Compiling and metering " + name);
    return build_solana_program({.compilation = planned.compilation(),
                                 .name = name,
                                 .wants_accounts = job.source.weights_account_bytes.has_value(),
                                 .toolchain = *job.toolchain,
                                 .scratch = job.files.folder});
  };
  solana::Options options = options_for(job.source, job.target);
  Candidate smallest{std::make_unique<solana::NativeModel>(model, options)};
  smallest.program = link(*smallest.model);
  if (smallest.program.schedule.advances.size() == 1) return smallest;

  options.economy = solana::Economy::fastest;
  try {
    Candidate fastest{std::make_unique<solana::NativeModel>(model, options)};
    if (fastest.model->compilation().source(name) == smallest.model->compilation().source(name))
      return smallest;
    fastest.program = link(*fastest.model);
    if (fastest.program.transactions.size() < smallest.program.transactions.size()) return fastest;
  } catch (const UserError&) {
    // Packed so, it is too large for Solana.
  }
  return smallest;
}

void write_program(const Candidate& chosen, const ManifestModel& described,
                   const ModelFiles& files) {
  const SolanaProgram& program = chosen.program;
  write_file(files.file(".so"), program.file);
  const SolanaInterface interface {
    .name = files.name, .inputs = described.inputs, .outputs = described.outputs,
    .steps = chosen.model->compilation().steps(), .entry = program.entry,
    .transactions = program.transactions, .step_budget = program.schedule.budget
  };
  write_file(files.file(".idl.json"), print_idl(interface));
  write_file(files.file(".caller.h"), print_caller_header(interface));
  std::span<const std::byte> rest = program.weights;
  for (int k = 0; k < program.entry.weights_accounts(); ++k) {
    const std::int64_t bytes = program.entry.layout.weights_parts[k];
    write_file(files.file(fmt::format(".weights.{}", k)), rest.first(bytes));
    rest = rest.subspan(bytes);
  }
}

/// The manifest lists only the steps that are launches.
void add_bounds(const Candidate& chosen, std::vector<ManifestStep>& launches) {
  const std::vector<solana::Step>& steps = chosen.model->compilation().steps();
  std::size_t launch = 0;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (steps[i].kind == solana::Step::Kind::launch)
      launches.at(launch++).compute_units = chosen.program.schedule.steps[i];
  }
}

ManifestModel write_bundle_code(const Model& model, const ModelJob& job) {
  solana::Options options = options_for(job.source, job.target);
  options.port_alignment = glow::alignment;
  const solana::NativeModel planned(model, options);
  ManifestModel described = write_c(model, planned, job);
  // Without the interface that serves off chain.
  write_file(job.files.file(".c"), planned.compilation().source(job.files.name));
  return described;
}

ManifestModel build(const ModelJob& job) {
  HT_ASSERT(job.toolchain != nullptr);
  const Model model = import_model(job.source.path, job.source.import);
  Candidate chosen;
  try {
    if (job.is_for_bundle) return write_bundle_code(model, job);
    chosen = cheapest_program(model, job);
  } catch (Error& error) {
    error.add_context(printable(job.source.given_path().string()));
    throw;
  }
  ManifestModel described = write_c(model, *chosen.model, job);
  described.solana = describe_program(chosen.program);
  add_bounds(chosen, described.steps);
  write_program(chosen, described, job.files);
  return described;
}

}  // namespace

const BackEnd& solana_back_end() {
  static constexpr Precision precisions[] = {Precision::int12, Precision::int8, Precision::int16,
                                             Precision::f32};
  static constexpr BackEnd back_end = {.precisions = precisions,
                                       .has_accounts = true,
                                       .plan = plan,
                                       .reduce = reduce,
                                       .build = build};
  return back_end;
}

}  // namespace hardtack
