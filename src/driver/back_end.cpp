#include "driver/back_end.h"

#include <fmt/format.h>

#include "driver/compiled_model.h"
#include "driver/describe.h"
#include "driver/limits.h"
#include "support/files.h"
#include "support/sha256.h"

namespace hardtack {
namespace {

std::string source_suffix(const ModelJob& job) {
  return std::string(back_end_of(job.target).source_suffix);
}

// The model's memory is given back when this returns, before the compiler needs its own.
ManifestModel plan_and_write(const ModelJob& job) {
  const CompiledModel compiled(job.source, job.target);
  check_limits(compiled.model(), compiled.planned().footprint(), job.target,
               job.demands.separate_weights);
  if (job.demands.is_for_enclave) check_bounds(compiled.model(), "an enclave");
  return write_c(compiled.model(), compiled.planned(), job);
}

std::filesystem::path source_to_compile(const ModelJob& job) {
  if (!job.demands.separate_weights) return job.files.file(source_suffix(job));
  std::filesystem::path wrapper = job.files.file("-without-weights.c");
  write_file(wrapper,
             fmt::format("#define HT_WEIGHTS_FROM_CALLER\n#include \"{}.c\"\n", job.files.name));
  return wrapper;
}

}  // namespace

const BackEnd& back_end_of(const Target& target) {
  switch (target.architecture.platform) {
    case Platform::cuda: return cuda_back_end();
    case Platform::solana: return solana_back_end();
    default: return cpu_back_end();
  }
}

ManifestModel write_c(const Model& model, const PlannedModel& planned, const ModelJob& job) {
  const ModelFiles& files = job.files;
  job.report("Packing the weights of " + files.name);
  AtomicFile weights(files.file(source_suffix(job) + ".weights"));
  Sha256 hash;
  planned.write_weights([&](std::span<const std::byte> piece) {
    weights.write(piece);
    hash.update(piece);
  });
  weights.commit();

  const std::string code = planned.source(files.name, hash.hex());
  write_file(files.file(source_suffix(job)), code);
  write_file(files.file(".h"), planned.header(files.name));

  ManifestModel described = describe_model(model, planned.report());
  described.name = files.name;
  described.source_sha256 = sha256(code);
  described.hardtack_version = HARDTACK_VERSION;
  described.isa = job.target.isa.name;
  return described;
}

ManifestModel write_and_compile(const ModelJob& job) {
  ManifestModel described = plan_and_write(job);
  if (job.toolchain != nullptr && !job.is_for_bundle) {
    job.report(fmt::format("Compiling {}{}", job.files.name, source_suffix(job)));
    job.toolchain->compile_model(source_to_compile(job), job.files.file(".o"));
  }
  return described;
}

}  // namespace hardtack
