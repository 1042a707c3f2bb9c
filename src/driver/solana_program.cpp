#include "driver/solana_program.h"

#include "runtime/solana/program/interface.h"
#include "support/error.h"
#include "support/files.h"
#include "support/saturating.h"
#include "support/units.h"
#include "toolchain/sbpf/link.h"

namespace hardtack {
namespace {

/// What an account must hold to be free of rent, at the rate that clusters start with.
std::int64_t rent_of(std::int64_t bytes) {
  constexpr std::int64_t overhead_bytes = 128;
  constexpr std::int64_t lamports_per_byte = 6960;
  return (overhead_bytes + bytes) * lamports_per_byte;
}

/// No routine does two multiply-adds for a compute unit.
bool may_take_one_step(const Report& report) {
  std::int64_t operations = 0;
  for (const StepReport& step : report.steps)
    operations = saturating_add(operations, step.operations.typical());
  return operations / 2 < 2 * sbpf::transaction_limit;
}

class ProgramBuilder {
 public:
  explicit ProgramBuilder(const SolanaProgramInput& input)
      : input_(input), source_(input.compilation.source(input.name)) {}

  // What the entry point needs is known only once it is linked, so a wrong guess means another go.
  SolanaProgram build() && {
    const solana::Compilation& compilation = input_.compilation;
    std::vector<std::byte>& weights = result_.weights;
    compilation.write_weights([&](std::span<const std::byte> piece) {
      weights.insert(weights.end(), piece.begin(), piece.end());
    });
    solana::EntryPointNeeds needs{
        .layout = compilation.layout(),
        .source = source_,
        .weights = weights,
        .weights_in_accounts = (input_.wants_accounts && !weights.empty()) ||
                               std::ssize(weights) > sbpf::largest_program,
        .takes_one_step = may_take_one_step(compilation.report())};

    meter(compile_to_fit(needs));
    if (result_.entry.has_call && result_.schedule.advances.size() > 1) {
      needs.takes_one_step = false;
      meter(compile_to_fit(needs));
    }

    result_.file = sbpf::program_file(link(result_.schedule.costs));
    if (std::ssize(result_.file) > sbpf::largest_program) {
      throw UserError("the program has {} without its weights, and Solana takes at most {}",
                      format_bytes(std::ssize(result_.file)), format_bytes(sbpf::largest_program))
          .with_hint("cut the model with --from and --to");
    }
    result_.transactions = solana::transactions_of_run(result_.entry, result_.schedule.advances);
    return std::move(result_);
  }

 private:
  std::filesystem::path file(std::string_view extension) const {
    return input_.scratch / fmt::format("{}.program{}", input_.name, extension);
  }

  sbpf::Program compile_to_fit(solana::EntryPointNeeds needs) {
    sbpf::Program program = compile(needs);
    if (needs.weights_in_accounts ||
        std::ssize(sbpf::program_file(program)) <= sbpf::largest_program)
      return program;
    needs.weights_in_accounts = true;
    return compile(needs);
  }

  /// Gives the program with costs of zero.
  sbpf::Program compile(const solana::EntryPointNeeds& needs) {
    result_.entry = solana::design_entry_point(needs);
    write_file(file(".c"), solana::print_program(result_.entry, source_));
    input_.toolchain.compile_model(file(".c"), file(".o"));
    return link(std::vector<sbpf::StepCost>(input_.compilation.steps().size()));
  }

  sbpf::Program link(std::span<const sbpf::StepCost> costs) const {
    const std::filesystem::path objects[] = {file(".o")};
    const sbpf::Blob blobs[] = {{solana::costs_symbol, std::as_bytes(costs)},
                                {solana::weights_symbol, result_.weights}};
    try {
      return sbpf::link(objects, blobs);
    } catch (const UserError& error) {
      throw InternalError("{}", error.what());  // The C is ours.
    }
  }

  void meter(const sbpf::Program& program) {
    result_.schedule = sbpf::plan_transactions({.program = program,
                                                .steps = input_.compilation.steps(),
                                                .layout = input_.compilation.layout(),
                                                .weights = result_.weights,
                                                .is_one_call = solana::is_one_call(result_.entry)});
  }

  const SolanaProgramInput& input_;
  std::string source_;
  SolanaProgram result_;
};

}  // namespace

SolanaProgram build_solana_program(const SolanaProgramInput& input) {
  return ProgramBuilder(input).build();
}

ManifestProgram describe_program(const SolanaProgram& program) {
  // The upgradeable loader keeps a program in two accounts.
  constexpr std::int64_t program_account_bytes = 36;
  constexpr std::int64_t header_bytes = sbpf::largest_account - sbpf::largest_program;
  const solana::EntryPoint& entry = program.entry;
  ManifestProgram described{.transactions = std::ssize(program.transactions),
                            .program_bytes = std::ssize(program.file),
                            .weights_accounts = entry.weights_accounts()};
  for (const solana::Transaction& transaction : program.transactions)
    described.compute_units += transaction.compute_units;
  described.rent_lamports =
      rent_of(program_account_bytes) + rent_of(header_bytes + described.program_bytes);
  for (int k = 0; k < entry.weights_accounts(); ++k) {
    described.rent_lamports +=
        rent_of(std::int64_t{sizeof(ht_weights_header)} + entry.layout.weights_parts[k]);
  }
  if (entry.has_runs) {
    described.run_bytes = entry.run_bytes();
    described.run_rent_lamports = rent_of(entry.run_bytes());
  }
  return described;
}

}  // namespace hardtack
