#include "package/solana_idl.h"

#include <nlohmann/json.hpp>

#include "runtime/solana/program/interface.h"
#include "support/error.h"

namespace hardtack {
namespace {

using Json = nlohmann::ordered_json;
using solana::EntryPoint;

Json discriminator(int tag) { return {tag, 0, 0, 0, 0, 0, 0, 0}; }

Json array_of(const char* type, std::int64_t count) {
  return {{"array", Json::array({type, count})}};
}

Json field(const char* name, const Json& type) { return {{"name", name}, {"type", type}}; }

Json account(const std::string& name, bool writable = false, bool signer = false) {
  return {{"name", name}, {"writable", writable}, {"signer", signer}};
}

Json with_weights(Json accounts, const EntryPoint& entry) {
  for (int k = 0; k < entry.weights_accounts(); ++k)
    accounts.push_back(account(fmt::format("weights_{}", k)));
  return accounts;
}

/// A fresh account signs for itself.
Json held(const char* name, bool is_fresh = false) {
  return Json::array({account(name, true, is_fresh), account("authority", false, true)});
}

Json instruction(const char* name, int tag, const char* docs, const Json& accounts,
                 const std::vector<Json>& arguments, const Json& returns = {}) {
  Json json = {{"name", name},
               {"docs", Json::array({docs})},
               {"discriminator", discriminator(tag)},
               {"accounts", accounts},
               {"args", arguments}};
  if (!returns.is_null()) json["returns"] = returns;
  return json;
}

Json instructions(const EntryPoint& entry) {
  const Json build = field("build", "u64");
  const Json seed = field("seed", "u64");
  const Json offset = field("offset", "u64");
  const Json bytes = field("bytes", "bytes");
  Json list = Json::array();
  if (entry.has_call) {
    list += instruction("call", HT_CALL, "Runs the model on the heap. A build of 0 accepts any.",
                        with_weights(Json::array(), entry),
                        {build, seed, field("inputs", array_of("u8", entry.layout.inputs.bytes))},
                        array_of("u8", entry.layout.outputs.bytes));
  }
  if (entry.has_runs) {
    list += instruction("begin", HT_BEGIN,
                        "Starts a run. An account that held one before need not sign.",
                        held("run", true), {build, seed});
    list += instruction("write", HT_WRITE, "Adds inputs where the last write ended.", held("run"),
                        {offset, bytes});
    list += instruction("step", HT_STEP, "Goes on, and returns whether the run is finished.",
                        with_weights(held("run"), entry),
                        {field("number", "u64"), field("budget", "u64")}, "bool");
    list += instruction("result", HT_RESULT,
                        "Returns a finished run's outputs from the offset on, up to 1,024 bytes.",
                        Json::array({account("run")}), {offset});
  }
  list +=
      instruction("close", HT_CLOSE, "Ends a run or weights, and gives the authority the rent.",
                  Json::array({account("account", true), account("authority", true, true)}), {});
  if (entry.weights_accounts() > 0) {
    list += instruction("begin_weights", HT_BEGIN_WEIGHTS, "Takes an account for one part.",
                        held("weights", true), {});
    list += instruction("write_weights", HT_WRITE_WEIGHTS, "Writes to a part that is not sealed.",
                        held("weights"), {offset, bytes});
    list += instruction("seal_weights", HT_SEAL_WEIGHTS,
                        "Hashes the next piece. The last seals the part, if its digest is right.",
                        held("weights"), {field("part", "u64"), field("piece", "u64")});
  }
  return list;
}

void add_accounts(const EntryPoint& entry, Json& idl) {
  idl["accounts"] = idl["types"] = Json::array();
  const auto add = [&](const char* name, int kind, const std::vector<Json>& fields) {
    idl["accounts"] += Json{{"name", name}, {"discriminator", discriminator(kind)}};
    idl["types"] += Json{{"name", name}, {"type", {{"kind", "struct"}, {"fields", fields}}}};
  };
  const Json authority = field("authority", "pubkey");
  if (entry.has_runs) {
    std::vector<Json> run = {authority,
                             field("build", "u64"),
                             field("seed", "u64"),
                             field("written", "u64"),
                             field("steps", "u64"),
                             field("cursor", array_of("u32", 2))};
    add("Run", HT_RUN, run);
    const std::int64_t padded = entry.inputs_offset() - std::int64_t{sizeof(ht_run_header)};
    run.push_back(field("outputs", array_of("u8", padded)));
    run.push_back(field("inputs", array_of("u8", entry.layout.inputs.bytes)));
    add("FinishedRun", HT_FINISHED_RUN, run);
  }
  if (entry.weights_accounts() > 0) {
    const std::vector<Json> weights = {authority, field("pieces", "u64"),
                                       field("digest", array_of("u8", sizeof(ht_key)))};
    add("UnsealedWeights", HT_UNSEALED_WEIGHTS, weights);
    add("Weights", HT_SEALED_WEIGHTS, weights);
  }
}

Json errors(std::span<const solana::Step> steps) {
  Json list = Json::array();
  const auto add = [&](std::size_t code, const std::string& name, const std::string& message) {
    list += Json{{"code", code}, {"name", name}, {"msg", message}};
  };
  add(HT_BAD_INSTRUCTION, "BadInstruction", "the data is not that of any of its instructions");
  add(HT_WRONG_ACCOUNT_COUNT, "WrongAccountCount", "there are too many or too few accounts");
  add(HT_DUPLICATE_ACCOUNT, "DuplicateAccount", "an account is given twice");
  add(HT_WRONG_OWNER, "WrongOwner", "an account does not belong to the program");
  add(HT_NOT_SIGNED, "NotSigned", "the authority, or a fresh account, has not signed");
  add(HT_NOT_WRITABLE, "NotWritable", "an account is not writable");
  add(HT_WRONG_SIZE, "WrongSize", "an account has the wrong size");
  add(HT_WRONG_KIND, "WrongKind", "an account is of another kind, or in another state");
  add(HT_WRONG_AUTHORITY, "WrongAuthority", "the signer is not the account's authority");
  add(HT_OTHER_BUILD, "OtherBuild", "the program is another build of the model");
  add(HT_OUT_OF_ORDER, "OutOfOrder", "a write, a step or a piece is not the next one");
  add(HT_OUT_OF_RANGE, "OutOfRange", "an offset or a part is out of range");
  add(HT_INPUTS_MISSING, "InputsMissing", "some of the inputs are not written");
  add(HT_WRONG_WEIGHTS, "WrongWeights", "the weights are not those of this build");
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (steps[i].kind != solana::Step::Kind::check) continue;
    const std::string place = steps[i].origin.empty() ? "" : to_string(steps[i].origin) + ": ";
    add(HT_FAILED_CHECK + i, fmt::format("FailedCheck{}", i), place + steps[i].message);
  }
  return list;
}

Json area(std::span<const ManifestPort> ports, const solana::PortArea& places) {
  HT_ASSERT(ports.size() == places.offsets.size());
  Json list = Json::array();
  for (std::size_t i = 0; i < ports.size(); ++i) {
    list += Json{{"name", ports[i].name},
                 {"type", to_string(ports[i].dtype)},
                 {"element_type", static_cast<int>(ports[i].dtype)},
                 {"shape", fixed_shape(ports[i])},
                 {"offset", places.offsets[i]}};
  }
  return {{"bytes", places.bytes}, {"ports", list}};
}

Json weights(const SolanaInterface& program) {
  Json parts = Json::array();
  for (int k = 0; k < program.entry.weights_accounts(); ++k) {
    parts += Json{{"file", fmt::format("{}.weights.{}", program.name, k)},
                  {"bytes", program.entry.layout.weights_parts[k]},
                  {"digest", program.entry.weights_digests[k]}};
  }
  return {{"piece_bytes", HT_PIECE_BYTES}, {"parts", parts}};
}

Json transaction_json(const solana::Transaction& transaction) {
  std::vector<std::string> names;
  if (transaction.calls) names.emplace_back("call");
  if (transaction.begins) names.insert(names.end(), {"create_account", "begin"});
  if (transaction.bytes_written > 0) names.emplace_back("write");
  if (transaction.steps) names.emplace_back("step");
  return {{"instructions", names},
          {"bytes_written", transaction.bytes_written},
          {"compute_units", transaction.compute_units}};
}

Json extension(const SolanaInterface& program) {
  const EntryPoint& entry = program.entry;
  // The build is text, because JavaScript rounds large numbers.
  Json json = {{"format", idl_format},
               {"program", program.name + ".so"},
               {"build", std::to_string(entry.build)},
               {"inputs", area(program.inputs, entry.layout.inputs)},
               {"outputs", area(program.outputs, entry.layout.outputs)},
               {"weights", weights(program)}};
  if (entry.has_call) json["heap_bytes"] = entry.heap_bytes();
  if (entry.has_runs) {
    json["run_bytes"] = entry.run_bytes();
    json["step_budget"] = program.step_budget;
  }
  for (const solana::Transaction& transaction : program.transactions)
    json["transactions"] += transaction_json(transaction);
  return json;
}

}  // namespace

Extents fixed_shape(const ManifestPort& port) {
  Extents shape;
  for (const ManifestAxis& axis : port.axes) {
    HT_ASSERT(axis.extent.has_value());
    shape.push_back(*axis.extent);
  }
  return shape;
}

std::string print_idl(const SolanaInterface& program) {
  // The program works at any address, and gets one when it is deployed.
  Json idl = {
      {"address", ""},
      {"metadata", {{"name", program.name}, {"version", HARDTACK_VERSION}, {"spec", "0.1.0"}}},
      {"instructions", instructions(program.entry)}};
  add_accounts(program.entry, idl);
  idl["errors"] = errors(program.steps);
  idl["hardtack"] = extension(program);
  return idl.dump(2, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace) + "\n";
}

}  // namespace hardtack
