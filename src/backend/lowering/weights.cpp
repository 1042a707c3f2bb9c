#include "backend/lowering/weights.h"

#include "eval/evaluate.h"
#include "support/saturating.h"

namespace hardtack::lowering {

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

std::vector<std::int64_t> Weights::sizes() const {
  std::vector<std::int64_t> sizes;
  sizes.reserve(entries_.size());
  for (const Entry& entry : entries_) sizes.push_back(entry.bytes + padding_after(entry.bytes));
  return sizes;
}

void Weights::write(const std::function<void(std::span<const std::byte>)>& write) const {
  const std::vector<std::byte> zeros(alignment_);
  for (const Entry& entry : entries_) {
    Tensor tensor = evaluate_constant(entry.value);
    if (entry.packing) tensor = entry.packing->pack(tensor);
    HT_ASSERT(std::ssize(tensor.bytes()) == entry.bytes);
    write(tensor.bytes());
    write(std::span(zeros).first(padding_after(entry.bytes)));
  }
}

}  // namespace hardtack::lowering
