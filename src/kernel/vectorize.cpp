// Vectors hold f32, integers that fit in an int32, or bools as masks. Marking a loop is all that
// happens here: the statements in it that depend on its index become vectors, and each access
// learns how far apart its lanes are.
#include <algorithm>
#include <map>

#include "kernel/index_map.h"
#include "kernel/transforms.h"
#include "support/overloaded.h"

namespace hardtack::kernel {
namespace {

/// Enough independent sums to keep the adders busy.
constexpr int accumulating_copies = 4;
constexpr std::int64_t shortest_vector_loop = 4;

bool fits_in_vector(DType dtype) {
  return dtype == DType::f32 || dtype == DType::boolean || dtype == DType::i32 ||
         (is_integer(dtype) && !is_narrow(dtype) && size_of(dtype) < 4);
}

bool has_vector_form(ScalarOp function, DType operand) {
  switch (function) {
    case ScalarOp::rem: return false;
    case ScalarOp::add:
    case ScalarOp::sub:
    case ScalarOp::mul: return operand == DType::f32 || operand == DType::i32;
    case ScalarOp::bit_not: return operand == DType::boolean;
    case ScalarOp::bit_and:
    case ScalarOp::bit_or:
    case ScalarOp::bit_xor:
    case ScalarOp::min:
    case ScalarOp::max:
    case ScalarOp::equal:
    case ScalarOp::select: return fits_in_vector(operand);
    // As a mask, true is less than false.
    case ScalarOp::less:
    case ScalarOp::less_equal: return fits_in_vector(operand) && operand != DType::boolean;
    default: return operand == DType::f32;
  }
}

bool has_vector_form(const Kernel& kernel, const Statement& statement) {
  const auto last_operand = [&] { return kernel[statement.operands.back()].dtype; };
  const Overloaded decide = {
      [&](const Apply& s) { return has_vector_form(s.function, last_operand()); },
      [&](const Convert&) { return fits_in_vector(last_operand()); },
      [&](const Store& s) { return !s.combine || statement.dtype == DType::f32; },
      [&](const Accumulator& s) {
        return statement.dtype == DType::f32 ||
               (is_integer(statement.dtype) &&
                (s.combine == ScalarOp::min || s.combine == ScalarOp::max));
      },
      [&](const Accumulate&) {
        return statement.dtype == DType::f32 || is_integer(statement.dtype);
      },
      [](const Load&) { return true; },
      [](const Gelu&) { return true; },
      [](const Incoming&) { return true; },
      [](const auto&) { return false; },
  };
  return fits_in_vector(statement.dtype) && std::visit(decide, statement.op);
}

std::optional<Dim> lane_stride(const Dim& address, const Dim& index, int lanes, bool aligned) {
  if (const auto affine = as_affine(address, {index})) return affine->strides[0];
  if (!aligned) return std::nullopt;
  // An address such as (i / 32) * n + i % 32 is regular within each vector.
  const Dim vector = Dim::index("i", ceil_div(*index.as_atom()->extent, lanes));
  const Dim lane = Dim::index("i", lanes);
  const auto affine = as_affine(address.substitute(index, vector * lanes + lane), {lane});
  return affine ? std::optional(affine->strides[0]) : std::nullopt;
}

/// The statements that would be vectors, with the lane strides of those that access memory.
using Varying = std::map<Ref, std::optional<Dim>>;

std::optional<Varying> find_varying(Kernel& kernel, const Block& body, const Dim& index, int lanes,
                                    bool aligned) {
  Varying varying;
  for (const Ref ref : flatten(kernel, body)) {
    Statement& statement = kernel[ref];
    bool varies = statement.as<Incoming>() || statement.as<Store>() ||
                  statement.as<Accumulator>() || statement.as<Accumulate>();
    for (const Ref operand : statement.operands) varies = varies || varying.contains(operand);
    for (const Dim* dim : dims_of(statement)) varies = varies || dim->depends_on(index);
    if (!varies) continue;
    if (!has_vector_form(kernel, statement)) return std::nullopt;
    const Access* access = access_of(statement);
    varying[ref] = access ? lane_stride(access->address, index, lanes, aligned) : std::nullopt;
  }
  return varying;
}

void mark(Kernel& kernel, const Varying& varying) {
  for (const auto& [ref, stride] : varying) {
    kernel[ref].varying = true;
    if (Access* access = access_of(kernel[ref])) access->lane_stride = stride;
  }
}

class Vectorizer {
 public:
  Vectorizer(Kernel& kernel, int lanes) : kernel_(kernel), lanes_(lanes) {}

  void visit(const Block& block) {
    for (const Ref ref : loops_in(kernel_, block)) {
      Loop& loop = *kernel_[ref].as<Loop>();
      if (!try_loop(loop)) visit(loop.body);
    }
  }

 private:
  template <typename T>
  bool contains(const Block& block) const {
    const Block all = flatten(kernel_, block);
    return std::any_of(all.begin(), all.end(), [&](Ref ref) { return kernel_[ref].as<T>(); });
  }

  bool is_candidate(const Loop& loop) const {
    if (loop.end.range().max < shortest_vector_loop) return false;
    const Block inner = loops_in(kernel_, loop.body);
    if (!loop.parallel) return inner.empty() && !contains<Store>(loop.body);
    return std::none_of(inner.begin(), inner.end(), [&](Ref ref) {
      const Loop& nested = *kernel_[ref].as<Loop>();
      return nested.parallel && !interleaves_integers(nested);
    });
  }

  /// As when an image's planes are quantised to pixels. The arithmetic then costs more than to
  /// store a vector lane by lane.
  bool interleaves_integers(const Loop& loop) const {
    return loop.end.range().max < shortest_vector_loop && !contains<Loop>(loop.body) &&
           std::any_of(loop.body.begin(), loop.body.end(), [&](Ref ref) {
             return kernel_[ref].as<Store>() && is_integer(kernel_[ref].dtype);
           });
  }

  /// A stride that is known only at run time is most often a broadcast's, and so 1 or 0.
  bool inner_loops_read_in_order(const Loop& loop, const Varying& varying) const {
    for (const Ref ref : flatten(kernel_, loops_in(kernel_, loop.body))) {
      const auto found = varying.find(ref);
      if (found == varying.end() || !kernel_[ref].as<Load>()) continue;
      if (!found->second || std::abs(found->second->typical()) > 1) return false;
    }
    return true;
  }

  bool try_loop(Loop& loop) {
    if (!is_candidate(loop)) return false;
    const auto varying = find_varying(kernel_, loop.body, loop.index, lanes_, loop.begin == 0);
    if (!varying || !inner_loops_read_in_order(loop, *varying)) return false;
    // C compilers do better on a loop of integers alone, as they need not widen them.
    const auto is_float = [&](const auto& entry) {
      return kernel_[entry.first].dtype == DType::f32;
    };
    // But they leave a pool's loop over channels alone, since it is not the innermost.
    const bool is_pool = loop.parallel && contains<Accumulator>(loop.body);
    if (!is_pool && std::none_of(varying->begin(), varying->end(), is_float)) return false;
    if (!loop.parallel && kernel_[loop.body.back()].dtype != DType::f32) return false;

    const Dim turns = loop.end - loop.begin;
    int copies = contains<Accumulate>(loop.body) ? accumulating_copies : 1;
    while (copies > 1 && turns.typical() < copies * lanes_) copies /= 2;
    // Vectors of one lane gain only by their copies.
    if (copies * lanes_ == 1) return false;

    mark(kernel_, *varying);
    loop.lanes = lanes_;
    loop.copies = copies;
    loop.remainder = mod(turns, copies * lanes_) != 0;
    return true;
  }

  Kernel& kernel_;
  int lanes_;
};

}  // namespace

void vectorize(Kernel& kernel, int lanes) { Vectorizer(kernel, lanes).visit(kernel.body); }

void vectorize_epilogue(Kernel& kernel, const Dim& index, int lanes) {
  const auto varying = find_varying(kernel, kernel.body, index, lanes, true);
  HT_ASSERT(varying.has_value());
  mark(kernel, *varying);
}

bool has_vector_form(const Node& node) {
  if (is_exact_gelu(node)) return true;
  if (node.operands.empty() || node.results.size() != 1) return false;
  const DType operand = node.operands.back().dtype();
  if (node.as<op::Cast>()) return fits_in_vector(operand) && fits_in_vector(node.results[0].dtype);
  const auto* each = node.as<op::Elementwise>();
  return each != nullptr && has_vector_form(each->function, operand);
}

}  // namespace hardtack::kernel
