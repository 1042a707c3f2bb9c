// The kernel IR, between the graph and the text: loops around scalar statements in SSA form.
//
// Loop indices are symbols, so an address is a Dim and the algebra of shapes also simplifies
// addresses. A kernel is built scalar and serial (from_graph.h); collapse_loops(), vectorize() and
// tile() then say how it runs on a CPU, and deal_to_threads() on a GPU.
#pragma once

#include <functional>
#include <optional>
#include <variant>
#include <vector>

#include "ir/scalar_op.h"

namespace hardtack::kernel {

/// A statement's place in Kernel::statements, and so the value that it gives.
using Ref = int;
using Block = std::vector<Ref>;

/// An element of one of the kernel's arrays.
struct Access {
  int array = 0;
  Dim address;
  /// In a vector loop: how far apart the lanes are, unless they are irregular.
  std::optional<Dim> lane_stride;
};

struct Literal {
  Tensor value;
};

/// A dimension as an integer.
struct IndexValue {
  Dim value;
};

/// In an epilogue, what the routine computed.
struct Incoming {};

struct Load {
  Access from;
};

/// (value)
struct Store {
  Access to;
  std::optional<ScalarOp> combine;  ///< With what is there.
};

struct Apply {
  ScalarOp function;
};

struct Gelu {};
/// (y, x): y * sigmoid(x), on vectors.
struct Gate {};
struct Convert {};
struct Reinterpret {};

/// Names a dimension.
struct Let {
  Dim symbol;
  Dim value;
};

/// (i64): gives an index symbol that value, clamped to the symbol's extent.
struct Choose {
  Dim symbol;
};

/// A variable that starts as the identity of `combine`.
struct Accumulator {
  ScalarOp combine;
};

/// (accumulator, value)
struct Accumulate {};

/// Writes the positions that order a row of keys.
struct Sort {
  Access keys;
  Dim key_stride;
  Access positions;
  Dim position_stride;
  Dim count;
  Dim wanted;  ///< The positions after so many may be left unwritten.
};

// On a GPU. All threads of a warp reach a Share, a Scan, a StoreInOrder or a Sort together, and so
// do all of a block if teams span warps.

/// Loads an element into a register for each value of `turn`, whose extent is constant.
struct Preload {
  Access from;
  Dim turn;
};

/// (preload): one of its elements. The loop around it is unrolled.
struct Preloaded {
  Dim turn;
};

/// Ends the thread unless its index is below the limit.
struct Leave {
  Dim index;
  Dim limit;
};

/// (accumulator): makes it the combination of the whole team's.
struct Share {};

/// (accumulator, value): gives the accumulator combined with the values of the team's threads up to
/// this one. The accumulator takes in those of them all.
struct Scan {};

/// (value): the first `count` threads of the team store, as if one after the other.
struct StoreInOrder {
  Store store;
  Dim count;
};

struct Loop {
  Dim index;
  Dim begin;
  Dim end;
  Block body;
  bool parallel = false;  ///< Whether its turns are independent.

  int lanes = 1;
  int copies = 1;          ///< Vectors per turn, to hide the latency of accumulating.
  bool remainder = false;  ///< Whether the last turn may fall short.
  int written_out = 1;  ///< Of a scalar loop: turns in each pass. It divides the number of turns.
};

struct Statement {
  std::variant<Literal, IndexValue, Incoming, Load, Store, Apply, Gelu, Gate, Convert, Reinterpret,
               Let, Choose, Accumulator, Accumulate, Sort, Preload, Preloaded, Leave, Share, Scan,
               StoreInOrder, Loop>
      op;
  DType dtype = DType::f32;
  std::vector<Ref> operands;
  bool varying = false;  ///< Whether it is a vector.

  template <typename T>
  const T* as() const {
    return std::get_if<T>(&op);
  }
  template <typename T>
  T* as() {
    return std::get_if<T>(&op);
  }
};

struct Array {
  DType dtype;
  bool written = false;
};

constexpr int warp_size = 32;

/// The threads of a GPU's block that work on one row. Both numbers are powers of two.
struct Team {
  int size = 1;
  /// From one of its threads to the next. If that is more than 1, so many teams fill a block.
  int spacing = 1;
};

struct Kernel {
  std::vector<Array> arrays;
  std::vector<Statement> statements;
  Block body;
  Team team;

  const Statement& operator[](Ref ref) const { return statements[ref]; }
  Statement& operator[](Ref ref) { return statements[ref]; }
  Ref add(Statement statement);
};

/// The statements of a block and of the loops in it, in order.
Block flatten(const Kernel& kernel, const Block& block);

/// The loops that stand directly in a block.
Block loops_in(const Kernel& kernel, const Block& block);

/// The dimensions that a statement reads.
std::vector<Dim*> dims_of(Statement& statement);
std::vector<Dim> dims_of(const Statement& statement);

/// Where a Load or a Store goes, or null.
Access* access_of(Statement& statement);

}  // namespace hardtack::kernel
