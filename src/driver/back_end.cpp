#include "driver/back_end.h"

#include "driver/describe.h"
#include "support/files.h"
#include "support/sha256.h"

namespace hardtack {

const BackEnd& back_end_of(const Target& target) {
  return target.architecture.platform == Platform::solana ? solana_back_end() : cpu_back_end();
}

ManifestModel write_c(const Model& model, const PlannedModel& planned, const ModelJob& job) {
  const ModelFiles& files = job.files;
  job.report("Packing the weights of " + files.name);
  AtomicFile weights(files.file(".c.weights"));
  Sha256 hash;
  planned.write_weights([&](std::span<const std::byte> piece) {
    weights.write(piece);
    hash.update(piece);
  });
  weights.commit();

  const std::string code = planned.source(files.name, hash.hex());
  write_file(files.file(".c"), code);
  write_file(files.file(".h"), planned.header(files.name));

  ManifestModel described = describe_model(model, planned.report());
  described.name = files.name;
  described.source_sha256 = sha256(code);
  described.hardtack_version = HARDTACK_VERSION;
  described.isa = job.target.isa.name;
  return described;
}

}  // namespace hardtack
