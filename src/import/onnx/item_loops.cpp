#include "import/onnx/item_loops.h"

#include <algorithm>

#include "import/onnx/layout.h"
#include "ops/arithmetic.h"
#include "ops/loops.h"
#include "ops/shapes.h"

namespace hardtack::onnx {
namespace {

/// A sequence that only grows, by elements of one shape, is not carried and copied. The body sees
/// an empty list in its place, and what it appends becomes a row of one more stack.
class ItemLoopWriter {
 public:
  ItemLoopWriter(Builder& b, ItemLoop loop) : b_(b), loop_(std::move(loop)) {}

  Items write() {
    while (true) {
      try {
        return attempt();
      } catch (const SharedLayouts::Changed&) {
        continue;
      } catch (const NoSuchElement& error) {
        if (loop_.stack_count > 0) throw UserError("{}", error.what());
        b_.require_all(logical_not(b_, starts()), error.what());
        return loop_.state;
      }
    }
  }

 private:
  Value starts() const {
    const Value flag = loop_.flag ? to_scalar(b_, loop_.flag) : b_.scalar(DType::boolean, 1);
    if (!loop_.limit) return flag;
    const Value limit = to_scalar(b_, loop_.limit);
    return logical_and(b_, flag, b_.less(b_.like(limit, 0), limit));
  }

  Items without_growing(Items state) const {
    for (std::size_t i = 0; i < state.size(); ++i) {
      if (loop_.only_grows[i]) state[i] = Sequence{};
    }
    return state;
  }

  Iteration step(Builder& inner, Value index, const Values& parts, const Values& invariants) {
    ItemIteration next = loop_.body(inner, index, layouts_.to_items(parts), invariants);
    for (std::size_t i = 0; i < next.state.size(); ++i) {
      if (!loop_.only_grows[i]) continue;
      const Value row = next.state[i].contents.list.at(0);
      next.rows.push_back(row);
      if (!std::ranges::all_of(row.shape(), [&](auto& size) { return horizon_.knows(size); })) {
        loop_.only_grows[i] = false;
        throw SharedLayouts::Changed();
      }
    }
    return {next.more, layouts_.to_parts(inner, without_growing(next.state)), next.rows};
  }

  Items attempt() {
    const Values initial = layouts_.to_parts(b_, without_growing(loop_.state));
    const int growing = static_cast<int>(std::ranges::count(loop_.only_grows, true));
    const Values results =
        iterate(b_, loop_.limit, loop_.flag, initial, loop_.invariants, loop_.stack_count + growing,
                [&](auto&&... arguments) { return step(arguments...); });

    Items state = layouts_.to_items(results);
    std::size_t next_stack = initial.size() + loop_.stack_count;
    for (std::size_t i = 0; i < state.size(); ++i) {
      if (!loop_.only_grows[i]) continue;
      state[i] =
          join_sequences(b_, loop_.state[i].contents, sequence_of_rows(b_, results[next_stack++]));
    }
    return joined(state, as_items(sublist(results, initial.size(), loop_.stack_count)));
  }

  Builder& b_;
  ItemLoop loop_;
  Horizon horizon_;
  SharedLayouts layouts_;
};

}  // namespace

Items iterate_items(Builder& b, ItemLoop loop) {
  return ItemLoopWriter(b, std::move(loop)).write();
}

}  // namespace hardtack::onnx
