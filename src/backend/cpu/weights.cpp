#include "backend/cpu/weights.h"

#include "eval/evaluate.h"
#include "plan/workspace.h"

namespace hardtack::cpu {
namespace {

/// Code reaches embedded data by 32-bit offsets.
constexpr std::int64_t largest_blob = std::int64_t{2000} << 20;

std::int64_t padding_after(std::int64_t bytes) { return -bytes & (plan::alignment - 1); }

}  // namespace

std::int64_t Weights::add(Value value, const std::optional<Packing>& packing) {
  const auto [known, is_new] =
      offsets_.try_emplace({value, packing ? packing->format : ""}, bytes_);
  if (is_new) {
    const std::int64_t bytes = packing ? packing->bytes : value.type().bytes().value();
    if (bytes > largest_blob - bytes_) {
      throw UserError("the packed weights take more than {} MiB, which cannot be embedded",
                      largest_blob >> 20)
          .with_hint("split the model, or use a smaller one");
    }
    entries_.push_back({value, packing, bytes});
    bytes_ += bytes + padding_after(bytes);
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
