#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "kernel/nests.h"
#include "kernel/threads.h"
#include "kernel/transforms.h"

namespace hardtack::kernel {
namespace {

constexpr std::int64_t most_turns = 16;
/// Of one loop, once it is unrolled.
constexpr std::int64_t most_statements = 512;

class Preloader {
 public:
  /// A thread of a large block has as few as 64 registers in all.
  Preloader(Kernel& kernel, const Deal& deal)
      : kernel_(kernel), registers_(deal.threads > 256 ? 24 : 64) {}

  void run() && {
    const Block passes = loops_in(kernel_, kernel_.body);
    if (passes.size() < 2) return;
    for (const Ref ref : kernel_.body) {
      if (ref == passes.front()) break;
      note_symbol(kernel_[ref]);
    }
    for (const Ref pass : passes) preload(Loop(loop_at(kernel_, pass)));
    kernel_.body.insert(std::ranges::find(kernel_.body, passes.front()), preloads_.begin(),
                        preloads_.end());
    remove_unused(kernel_);
  }

 private:
  /// Notes a symbol that is known before the first pass.
  void note_symbol(const Statement& statement) {
    if (const auto* let = statement.as<Let>()) known_.insert(let->symbol);
    if (const auto* choose = statement.as<Choose>()) {
      known_.insert(choose->symbol);
      chosen_.try_emplace(key_of(statement), choose->symbol);
    }
  }

  static std::pair<Ref, Dim> key_of(const Statement& choose) {
    return {choose.operands[0], *choose.as<Choose>()->symbol.as_atom()->extent};
  }

  /// An address in terms of `turn` and of what is known before the first pass, if it can be.
  std::optional<Dim> early_address(Dim address, const Loop& pass, const Dim& turn) const {
    for (auto ref = pass.body.rbegin(); ref != pass.body.rend(); ++ref) {
      if (const auto* let = kernel_[*ref].as<Let>())
        address = address.substitute(let->symbol, let->value);
    }
    // Each pass over a gathered row has chosen it for itself.
    for (const Ref ref : kernel_.body) {
      const auto* choose = kernel_[ref].as<Choose>();
      if (choose != nullptr && chosen_.contains(key_of(kernel_[ref])))
        address = address.substitute(choose->symbol, chosen_.at(key_of(kernel_[ref])));
    }
    const auto is_early = [&](const Dim& symbol) {
      return !symbol.as_atom()->extent || symbol == pass.index || known_.contains(symbol);
    };
    if (!std::ranges::all_of(address.symbols(), is_early)) return std::nullopt;
    return address.substitute(pass.index, turn);
  }

  void preload(const Loop& pass) {
    const std::int64_t turns = pass.begin == 0 ? pass.end.as_constant().value_or(0) : 0;
    if (turns < 1 || turns > most_turns || turns * std::ssize(pass.body) > most_statements) return;
    if (!loops_in(kernel_, pass.body).empty()) return;
    const Dim& turn = turn_.try_emplace(turns, Dim::index("i", turns)).first->second;
    for (const Ref ref : pass.body) {
      const auto* load = kernel_[ref].as<Load>();
      const std::optional<Dim> address =
          load ? early_address(load->from.address, pass, turn) : std::nullopt;
      if (!address) continue;
      if (const std::optional<Ref> held = hold({load->from.array, *address}, turn))
        kernel_[ref] = {Preloaded{pass.index}, kernel_[ref].dtype, {*held}};
    }
  }

  /// The Preload of these elements, unless registers have run out.
  std::optional<Ref> hold(const Access& from, const Dim& turn) {
    const std::tuple key(from.array, from.address, turn);
    if (const auto found = held_.find(key); found != held_.end()) return found->second;
    const DType dtype = kernel_.arrays[from.array].dtype;
    const std::int64_t needed = turn.as_atom()->extent->value() * (size_of(dtype) == 8 ? 2 : 1);
    if (needed > registers_) return std::nullopt;
    registers_ -= needed;
    preloads_.push_back(kernel_.add({Preload{from, turn}, dtype}));
    return held_[key] = preloads_.back();
  }

  Kernel& kernel_;
  std::int64_t registers_;
  std::set<Dim> known_;
  std::map<std::pair<Ref, Dim>, Dim> chosen_;
  std::map<std::int64_t, Dim> turn_;  ///< One symbol for all passes that are equally long.
  std::map<std::tuple<int, Dim, Dim>, Ref> held_;
  Block preloads_;
};

}  // namespace

void preload_rows(Kernel& kernel, const Deal& deal) { Preloader(kernel, deal).run(); }

}  // namespace hardtack::kernel
