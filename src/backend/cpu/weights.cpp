#include "backend/cpu/weights.h"

#include "eval/evaluate.h"
#include "plan/workspace.h"
#include "support/saturating.h"

namespace hardtack::cpu {
namespace {

std::int64_t padding_after(std::int64_t bytes) { return -bytes & (plan::alignment - 1); }

}  // namespace

std::int64_t Weights::add(Value value, const std::optional<Packing>& packing) {
  const auto [known, is_new] =
      offsets_.try_emplace({value, packing ? packing->format : ""}, bytes_);
  if (is_new) {
    const std::int64_t bytes = packing ? packing->bytes : value.type().bytes().value();
    entries_.push_back({value, packing, bytes});
    bytes_ = saturating_add(bytes_, saturating_add(bytes, padding_after(bytes)));
  }
  return known->second;
}

void Weights::write(const std::function<void(std::span<const std::byte>)>& write) const {
  static constexpr std::byte zeros[plan::alignment] = {};
  for (const Entry& entry : entries_) {
    Tensor tensor = evaluate_constant(entry.value);
    if (entry.packing) tensor = entry.packing->pack(tensor);
    HT_ASSERT(std::ssize(tensor.bytes()) == entry.bytes);
    write(tensor.bytes());
    write(std::span(zeros).first(padding_after(entry.bytes)));
  }
}

}  // namespace hardtack::cpu
