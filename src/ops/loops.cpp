#include "ops/loops.h"

#include <algorithm>
#include <exception>

#include "ops/arithmetic.h"
#include "ops/shapes.h"
#include "ops/slicing.h"

namespace hardtack {
namespace {

/// What one pass over the body shows.
struct Preview {
  std::vector<TensorType> rows;
  bool keeps_sizes = true;  ///< Of the state.
  bool never_stops = true;
};

/// Lays a loop's state out as: the index, the caller's state, then whatever holds the stacks.
class LoopWriter {
 public:
  LoopWriter(Builder& b, Value limit, Value flag, const Values& state, const Values& invariants,
             const IterationBody& body)
      : b_(b),
        limit_(limit ? to_scalar(b, b.cast(limit, DType::i64)) : b.symbolic(Interval::highest)),
        flag_(flag ? to_scalar(b, flag) : b.scalar(DType::boolean, 1)),
        state_(state),
        invariants_(invariants),
        body_(body),
        is_counted_(limit && known_splat(flag_) == 1.0),
        first_inner_symbol_(Dim::symbol("marker", {0, 1}, 0).as_atom()->id) {}

  Values write(int stack_count) {
    if (is_counted_ && known_splat(limit_) == 1.0) return run_once();
    if (stack_count == 0) return run({}, [](auto&&...) { return Values{}; });
    const Preview seen = preview();
    const bool rows_are_fixed = std::all_of(seen.rows.begin(), seen.rows.end(), [&](auto& row) {
      return std::all_of(row.shape.begin(), row.shape.end(),
                         [&](const Dim& size) { return is_known_outside(size); });
    });
    if (is_counted_ && seen.never_stops && seen.keeps_sizes && rows_are_fixed) {
      return fill_stacks(seen.rows);
    }
    return grow_stacks(seen.rows);
  }

 private:
  /// Gives the next value of what holds the stacks.
  using Store =
      std::function<Values(Builder& inner, Value index, const Values& held, const Values& rows)>;

  bool is_known_outside(const Dim& size) const {
    const std::vector<Dim> symbols = size.symbols();
    return symbols.empty() || symbols.back().as_atom()->id < first_inner_symbol_;
  }

  Values run_once() const {
    Iteration only = body_(b_, b_.symbolic(0), state_, invariants_);
    for (const Value row : only.rows) only.state.push_back(b_.unsqueeze(row, {0}));
    return only.state;
  }

  /// The stacks need the rows' types before the loop exists, so one is begun and abandoned.
  Preview preview() const {
    struct Abandoned : std::exception {};
    Preview seen;
    const auto look = [&](Builder& inner, const Values& inputs) -> Values {
      const Iteration next = body_(inner, inputs[0], sublist(inputs, 1, state_.size()),
                                   sublist(inputs, 1 + state_.size(), invariants_.size()));
      for (const Value row : next.rows) seen.rows.push_back(row.type());
      for (std::size_t i = 0; i < state_.size(); ++i) {
        seen.keeps_sizes &= next.state[i].type() == state_[i].type();
      }
      seen.never_stops = !next.more || known_splat(next.more) == 1.0;
      throw Abandoned();
    };
    try {
      b_.loop(b_.scalar(DType::boolean, 1), joined(Values{b_.symbolic(0)}, state_), invariants_,
              look);
    } catch (const Abandoned&) {
      return seen;
    }
    HT_UNREACHABLE();
  }

  /// Gives the final state and what holds the stacks.
  Values run(const Values& held, const Store& store) {
    const Values initial = joined(joined(Values{b_.symbolic(0)}, state_), held);
    const auto step = [&](Builder& inner, const Values& inputs) {
      const Value index = inputs[0];
      const Iteration next = body_(inner, index, sublist(inputs, 1, state_.size()),
                                   sublist(inputs, initial.size(), invariants_.size()));
      const Value next_index = inner.add(index, inner.symbolic(1));
      Value more = inner.less(next_index, inputs.back());
      if (next.more) more = logical_and(inner, more, to_scalar(inner, next.more));
      return joined(
          joined(Values{more, next_index}, next.state),
          store(inner, index, sublist(inputs, 1 + state_.size(), held.size()), next.rows));
    };
    const Value starts = logical_and(b_, flag_, b_.less(b_.symbolic(0), limit_));
    const Values results = b_.loop(starts, initial, joined(invariants_, {limit_}), step);
    iterations_ = results[0];
    return sublist(results, 1, results.size() - 1);
  }

  /// When their sizes are known at the start, the stacks are made then, and filled row by row.
  Values fill_stacks(const std::vector<TensorType>& rows) {
    const Dim count = to_size(b_, b_.max(limit_, b_.symbolic(0)), "iterations");
    Values stacks;
    for (const TensorType& row : rows) {
      stacks.push_back(b_.full(row.dtype, joined({count}, row.shape), 0));
    }
    return run(stacks, [](Builder& inner, Value index, Values held, const Values& next_rows) {
      for (std::size_t i = 0; i < held.size(); ++i) {
        held[i] =
            inner.scatter(held[i], inner.unsqueeze(index, {0}), inner.unsqueeze(next_rows[i], {0}));
      }
      return held;
    });
  }

  /// Otherwise each stack is held as a vector that grows, and the shape of its rows.
  Values grow_stacks(std::vector<TensorType> rows) {
    Values held;
    for (const TensorType& row : rows) {
      held.push_back(b_.full(row.dtype, {0}, 0));
      held.push_back(b_.full(DType::i64, {row.rank()}, 0));
    }
    const auto append = [&](Builder& inner, Value index, Values next, const Values& next_rows) {
      for (std::size_t i = 0; i < next_rows.size(); ++i) {
        const Value row = next_rows[i];
        if (row.rank() != rows[i].rank())
          throw UserError("a row that a loop collects changes rank");
        rows[i] = row.type();
        const Value shape = inner.symbolic(row.shape(), {row.rank()});
        inner.require_all(inner.apply(ScalarOp::bit_or, {inner.equal(index, inner.symbolic(0)),
                                                         inner.equal(shape, next[2 * i + 1])}),
                          "the rows that a loop collects differ in shape");
        const Value elements = inner.reshape(row, {element_count(row.shape())});
        next[2 * i] = inner.concat({next[2 * i], elements}, 0);
        next[2 * i + 1] = shape;
      }
      return next;
    };
    const Values final_values = run(held, append);

    Values results = sublist(final_values, 0, state_.size());
    held = sublist(final_values, state_.size(), held.size());
    const Dim count = to_size(b_, iterations_, "iterations");
    for (std::size_t i = 0; i < rows.size(); ++i) {
      Shape shape = rows[i].shape;
      for (int axis = 0; axis < rows[i].rank(); ++axis) {
        if (is_known_outside(shape[axis])) continue;
        shape[axis] = to_size(b_, take(b_, held[2 * i + 1], 0, axis), "size");
      }
      results.push_back(b_.reshape(held[2 * i], joined({count}, shape)));
    }
    return results;
  }

  Builder& b_;
  Value limit_;
  Value flag_;
  const Values& state_;
  const Values& invariants_;
  const IterationBody& body_;
  bool is_counted_;
  /// Symbols are numbered by age, so those from this one on belong to the body.
  std::uint64_t first_inner_symbol_;
  /// How often the body ran, once run() has written the loop.
  Value iterations_;
};

}  // namespace

Values iterate(Builder& b, Value limit, Value flag, const Values& state, const Values& invariants,
               int stack_count, const IterationBody& body) {
  return LoopWriter(b, limit, flag, state, invariants, body).write(stack_count);
}

}  // namespace hardtack
