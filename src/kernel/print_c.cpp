#include "kernel/print_c.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "kernel/c_syntax.h"

namespace hardtack::kernel {
namespace {

/// The vector loop that is being printed.
struct Lanes {
  Dim index;
  int lanes = 1;
  int copies = 1;
  bool partial = false;  ///< Whether only `count` lanes are real.
};

class BodyPrinter {
 public:
  BodyPrinter(const Kernel& kernel, const std::vector<std::string>& arrays, FunctionScope& scope,
              CWriter& out)
      : kernel_(kernel), arrays_(arrays), scope_(scope), dialect_(scope.dialect()), out_(out) {}

  void print_block(const Block& block, Lanes lanes) {
    std::swap(lanes_, lanes);
    for (const Ref ref : block) {
      const int copies = kernel_[ref].varying ? lanes_.copies : 1;
      for (int copy = 0; copy < copies; ++copy) {
        copy_ = copy;
        std::visit([&](const auto& op) { print(op, kernel_[ref], ref); }, kernel_[ref].op);
      }
    }
    lanes_ = lanes;
  }

 private:
  // Names and operands.

  std::string number(Ref ref) {
    return std::to_string(numbers_.try_emplace(ref, numbers_.size()).first->second);
  }

  std::string name(Ref ref) {
    const Statement& statement = kernel_[ref];
    if (const auto* literal = statement.as<Literal>()) return c_literal(literal->value, dialect_);
    if (statement.as<Incoming>())
      return is_float(statement.dtype) || !dialect_.has_vectors ? "value" : "((ht_ivec)value)";
    const bool copied = statement.varying && lanes_.copies > 1;
    return "v" + number(ref) + (copied ? fmt::format("_{}", copy_) : "");
  }

  std::string vector(Ref ref) {
    if (kernel_[ref].varying) return name(ref);
    if (is_float(kernel_[ref].dtype)) return fmt::format("ht_vsplat({})", name(ref));
    scope_.include("integer_vector.h");
    return fmt::format("ht_isplat({}{})", kernel_[ref].dtype == DType::boolean ? "-" : "",
                       name(ref));
  }

  /// One of the vectors in which a reduction along the lanes gathers.
  std::string partial_result(Ref accumulator, int copy) {
    return fmt::format("part{}_{}", number(accumulator), copy);
  }

  std::string declare_index(const Dim& symbol) {
    const std::string& label = symbol.as_atom()->label;
    std::string text = label == "i" ? fmt::format("i{}", indices_++) : label;
    scope_.name_local(symbol, text);
    return text;
  }

  std::string_view type_of(const Statement& statement) const {
    if (!statement.varying) return c_type(statement.dtype, dialect_);
    return is_float(statement.dtype) ? "ht_vec" : "ht_ivec";
  }

  void define(Ref ref, const std::string& expression) {
    out_.line("const {} {} = {};", type_of(kernel_[ref]), name(ref), expression);
  }

  std::string apply(ScalarOp function, DType dtype, const std::vector<std::string>& operands,
                    bool on_vectors) {
    scope_.include(header_for(function, dtype, on_vectors, dialect_));
    return on_vectors ? vector_expression(function, dtype, operands)
                      : scalar_expression(function, dtype, operands, dialect_);
  }

  /// The scalar library goes through doubles, which is too slow for a loop.
  bool is_faster_in_a_lane(ScalarOp function, DType dtype) const {
    const bool is_in_loop = indices_ > 0;
    return is_in_loop && dialect_.has_vectors && dtype == DType::f32 && function != ScalarOp::rem &&
           function != ScalarOp::sqrt &&
           header_for(function, dtype, false, dialect_) == dialect_.math_header;
  }

  // Memory.

  std::string count() const { return lanes_.partial ? "count" : "HT_LANES"; }

  std::string element(const Access& access, const Dim& lane = 0) {
    const Dim shift = lane + copy_ * lanes_.lanes;
    const Dim address =
        shift == 0 ? access.address : access.address.substitute(lanes_.index, lanes_.index + shift);
    return fmt::format("{}[{}]", arrays_[access.array], scope_.print(address));
  }

  /// Whether a vector moves at once, rather than lane by lane.
  static bool is_regular(const Access& access, DType dtype) {
    return is_integer(dtype) ? access.lane_stride == 1 : access.lane_stride && is_float(dtype);
  }

  std::string load_scalar(const Access& from) {
    // The caller's bools may be any byte.
    return element(from) + (kernel_.arrays[from.array].dtype == DType::boolean ? " != 0" : "");
  }

  std::string load_vector(const Access& from) {
    if (const DType dtype = kernel_.arrays[from.array].dtype; is_integer(dtype)) {
      scope_.include("integer_vector.h");
      return fmt::format("ht_iload_{}(&{}, {})", short_name(dtype), element(from), count());
    }
    if (from.lane_stride != 1) {
      return fmt::format("ht_vload_strided(&{}, {}, {})", element(from),
                         scope_.print(*from.lane_stride), count());
    }
    if (lanes_.partial) return fmt::format("ht_vload_n(&{}, count)", element(from));
    return fmt::format("ht_vload(&{})", element(from));
  }

  void store_vector(const Access& to, const std::string& value) {
    if (const DType dtype = kernel_.arrays[to.array].dtype; is_integer(dtype)) {
      scope_.include("integer_vector.h");
      out_.line("ht_istore_{}(&{}, {}, {});", short_name(dtype), element(to), value, count());
    } else if (to.lane_stride != 1) {
      out_.line("ht_vstore_strided(&{}, {}, {}, {});", element(to), scope_.print(*to.lane_stride),
                value, count());
    } else if (lanes_.partial) {
      out_.line("ht_vstore_n(&{}, {}, count);", element(to), value);
    } else {
      out_.line("ht_vstore(&{}, {});", element(to), value);
    }
  }

  /// Opens a loop over the lanes, and gives the element of the current one.
  std::string open_lane_loop(const Access& access) {
    const Dim lane = Dim::index("lane", *lanes_.index.as_atom()->extent);
    out_.open("for (ht_index {0} = 0; {0} < {1}; ++{0})", declare_index(lane), count());
    return element(access, lane);
  }

  void store_scalar(const Store& store, DType dtype, const std::string& place,
                    const std::string& value) {
    out_.line("{} = {};", place,
              store.combine ? apply(*store.combine, dtype, {place, value}, false) : value);
  }

  // Statements.

  void print(const Literal&, const Statement&, Ref) {}
  void print(const Incoming&, const Statement&, Ref) {}

  void print(const IndexValue& op, const Statement&, Ref ref) {
    define(ref, scope_.print(op.value, /*is_wide=*/true));
  }

  void print(const Load& op, const Statement& statement, Ref ref) {
    if (!statement.varying) return define(ref, load_scalar(op.from));
    const bool is_bool = statement.dtype == DType::boolean;
    if (is_regular(op.from, statement.dtype)) return define(ref, load_vector(op.from));
    out_.line("{} {} = {{0}};", type_of(statement), name(ref));
    const std::string place = open_lane_loop(op.from);
    out_.line("{}[lane] = {};", name(ref), is_bool ? "-(" + place + " != 0)" : place);
    out_.close();
  }

  void print(const Store& op, const Statement& statement, Ref) {
    const Ref value = statement.operands[0];
    if (!statement.varying) return store_scalar(op, statement.dtype, element(op.to), name(value));
    if (is_regular(op.to, statement.dtype)) {
      if (!op.combine) return store_vector(op.to, vector(value));
      return store_vector(
          op.to, apply(*op.combine, DType::f32, {load_vector(op.to), vector(value)}, true));
    }
    std::string lane = name(value);
    if (kernel_[value].varying)
      lane += statement.dtype == DType::boolean ? "[lane] != 0" : "[lane]";
    store_scalar(op, statement.dtype, open_lane_loop(op.to), lane);
    out_.close();
  }

  void print(const Apply& op, const Statement& statement, Ref ref) {
    std::vector<std::string> operands;
    for (const Ref operand : statement.operands) {
      operands.push_back(statement.varying ? vector(operand) : name(operand));
    }
    // Against a number that is not NaN, one instruction passes NaN on.
    const bool bounds = op.function == ScalarOp::min || op.function == ScalarOp::max;
    if (bounds && statement.varying && is_float(statement.dtype)) {
      for (const int side : {1, 0}) {
        const auto* bound = kernel_[statement.operands[side]].as<Literal>();
        if (bound == nullptr || std::isnan(bound->value.double_at(0))) continue;
        return define(
            ref, fmt::format("ht_vat_{}({}, {})", op.function == ScalarOp::min ? "most" : "least",
                             operands[1 - side], operands[side]));
      }
    }
    if (!statement.varying && is_faster_in_a_lane(op.function, statement.dtype)) {
      operands.clear();
      for (const Ref operand : statement.operands) operands.push_back(vector(operand));
      return define(ref, apply(op.function, statement.dtype, operands, true) + "[0]");
    }
    define(ref, apply(op.function, kernel_[statement.operands.back()].dtype, operands,
                      statement.varying));
  }

  void print(const Gelu&, const Statement& statement, Ref ref) {
    if (!dialect_.has_vectors) {
      scope_.include(dialect_.math_header);
      return define(ref, fmt::format("ht_gelu_f32({})", name(statement.operands[0])));
    }
    scope_.include("math/vectorized.h");
    define(ref, fmt::format("ht_vgelu({}){}", vector(statement.operands[0]),
                            statement.varying ? "" : "[0]"));
  }

  void print(const Gate&, const Statement& statement, Ref ref) {
    scope_.include("math/vectorized.h");
    const std::string y = vector(statement.operands[0]);
    define(ref, fmt::format("ht_vgate({}, {})", y, vector(statement.operands[1])));
  }

  void print(const Convert&, const Statement& statement, Ref ref) {
    const Ref x = statement.operands[0];
    const DType from = kernel_[x].dtype;
    if (statement.varying) {
      scope_.include("integer_vector.h");
      return define(ref, convert_vector_expression(from, statement.dtype, name(x)));
    }
    const bool has_float = is_float(from) || is_float(statement.dtype);
    scope_.include(has_float ? dialect_.float_header : dialect_.integer_header);
    define(ref, convert_expression(from, statement.dtype, name(x), dialect_));
  }

  void print(const Reinterpret&, const Statement& statement, Ref ref) {
    if (dialect_.has_floats) scope_.include(dialect_.float_header);
    const Ref x = statement.operands[0];
    define(ref, reinterpret_expression(kernel_[x].dtype, statement.dtype, name(x), dialect_));
  }

  void print(const Let& op, const Statement&, Ref) {
    const std::string value = scope_.print(op.value);
    out_.line("const ht_index {} = {};", declare_index(op.symbol), value);
  }

  void print(const Choose& op, const Statement& statement, Ref) {
    const std::string extent = scope_.print(*op.symbol.as_atom()->extent);
    out_.line("const ht_index {} = ht_clamp_index({}, {});", declare_index(op.symbol),
              name(statement.operands[0]), extent);
  }

  std::string identity(Ref accumulator, bool as_vector) const {
    const Statement& statement = kernel_[accumulator];
    std::string text =
        c_literal(identity_of(statement.as<Accumulator>()->combine, statement.dtype), dialect_);
    if (!as_vector) return text;
    return (is_float(statement.dtype) ? "ht_vsplat(" : "ht_isplat(") + text + ")";
  }

  void accumulate(Ref accumulator, const std::string& total, const std::string& value,
                  bool on_vectors) {
    const Statement& statement = kernel_[accumulator];
    out_.line(
        "{} = {};", total,
        apply(statement.as<Accumulator>()->combine, statement.dtype, {total, value}, on_vectors));
  }

  void print(const Accumulator&, const Statement& statement, Ref ref) {
    out_.line("{} {} = {};", type_of(statement), name(ref), identity(ref, statement.varying));
  }

  void print(const Accumulate&, const Statement& statement, Ref) {
    const Ref total = statement.operands[0];
    const Ref next = statement.operands[1];
    if (!statement.varying) return accumulate(total, name(total), name(next), false);
    if (kernel_[total].varying) return accumulate(total, name(total), vector(next), true);
    const std::string real_lanes = lanes_.partial
                                       ? fmt::format("ht_vselect(ht_vfirst(count), {}, {})",
                                                     vector(next), identity(total, true))
                                       : vector(next);
    accumulate(total, partial_result(total, copy_), real_lanes, true);
  }

  void print(const Preload& op, const Statement& statement, Ref ref) {
    const std::int64_t count = op.turn.as_atom()->extent->value();
    const std::string turn = declare_index(op.turn);
    out_.line("{} {}[{}];", type_of(statement), name(ref), count);
    out_.line("#pragma unroll");
    out_.line("for (ht_index {0} = 0; {0} < {1}; ++{0}) {2}[{0}] = {3};", turn, count, name(ref),
              load_scalar(op.from));
  }

  void print(const Preloaded& op, const Statement& statement, Ref ref) {
    define(ref, fmt::format("{}[{}]", name(statement.operands[0]), scope_.print(op.turn)));
  }

  void print(const Sort& op, const Statement&, Ref) {
    scope_.include(dialect_.sort_header);
    const std::string arguments[] = {"&" + element(op.keys), scope_.print(op.key_stride),
                                     "&" + element(op.positions), scope_.print(op.position_stride),
                                     scope_.print(op.count)};
    const std::string team = kernel_.team.size > 1 ? fmt::format("<{}>", kernel_.team.size) : "";
    if (op.wanted == op.count) return out_.line("ht_sort{}({});", team, fmt::join(arguments, ", "));
    out_.line("ht_sort_first{}({}, {});", team, fmt::join(arguments, ", "),
              scope_.print(op.wanted));
  }

  // What the threads of a team do together.

  /// A lambda that combines two values, or takes the second.
  std::string combiner(std::optional<ScalarOp> function, DType dtype) {
    scope_.include("cuda/warp.h");
    const std::string_view type = c_type(dtype, dialect_);
    if (!function) return fmt::format("[]({0}, {0} b) {{ return b; }}", type);
    return fmt::format("[]({0} a, {0} b) -> {0} {{ return {1}; }}", type,
                       apply(*function, dtype, {"a", "b"}, false));
  }

  std::string combiner(Ref accumulator) {
    return combiner(kernel_[accumulator].as<Accumulator>()->combine, kernel_[accumulator].dtype);
  }

  std::string team_function(std::string_view verb) const {
    const Team& team = kernel_.team;
    if (team.spacing > 1) return fmt::format("ht_spaced_{}<{}, {}>", verb, team.size, team.spacing);
    return fmt::format("ht_{}_{}<{}>", team.size > warp_size ? "block" : "warp", verb, team.size);
  }

  void print(const Leave& op, const Statement&, Ref) {
    const std::string index = scope_.print(op.index);
    out_.line("if ({} >= {}) return;", index, scope_.print(op.limit));
  }

  void print(const Share&, const Statement& statement, Ref) {
    const Ref total = statement.operands[0];
    out_.line("{0} = {1}({0}, {2});", name(total), team_function("reduce"), combiner(total));
  }

  void print(const Scan&, const Statement& statement, Ref ref) {
    const Ref total = statement.operands[0];
    define(ref, fmt::format("{}(&{}, ({}){}, {})", team_function("scan"), name(total),
                            type_of(statement), name(statement.operands[1]), combiner(total)));
  }

  void print(const StoreInOrder& op, const Statement& statement, Ref) {
    const std::string place = element(op.store.to);
    out_.line("ht_store_in_order<{}>(&{}, ({}){}, {}, {});", kernel_.team.size, place,
              type_of(statement), name(statement.operands[0]), scope_.print(op.count),
              combiner(op.store.combine, statement.dtype));
  }

  // Loops.

  void print(const Loop& loop, const Statement&, Ref) {
    if (loop.lanes * loop.copies > 1) return print_vector_loop(loop);
    const std::string begin = scope_.print(loop.begin);
    const std::string end = scope_.print(loop.end);
    const std::string index = declare_index(loop.index);
    if (std::ranges::any_of(loop.body, [&](Ref ref) { return kernel_[ref].as<Preloaded>(); }))
      out_.line("#pragma unroll");
    if (loop.written_out == 1) {
      out_.open("for (ht_index {0} = {1}; {0} < {2}; ++{0})", index, begin, end);
    } else {
      out_.line("HT_ROLLED for (ht_index {0}_first = {1}; {0}_first < {2}; {0}_first += {3})",
                index, begin, end, loop.written_out);
      out_.open("HT_WRITTEN_OUT for (ht_index turn = 0; turn < {}; ++turn)", loop.written_out);
      out_.line("const ht_index {0} = {0}_first + turn;", index);
    }
    print_block(loop.body, lanes_);
    out_.close();
  }

  void print_vector_loop(const Loop& loop) {
    HT_ASSERT(dialect_.has_vectors);
    // A loop that is not parallel reduces along its lanes.
    const Ref total = loop.parallel ? -1 : kernel_[loop.body.back()].operands[0];
    for (int copy = 0; !loop.parallel && copy < loop.copies; ++copy) {
      out_.line("ht_vec {} = {};", partial_result(total, copy), identity(total, true));
    }
    print_turns(loop);
    if (loop.parallel) return;
    for (int copy = 1; copy < loop.copies; ++copy) {
      accumulate(total, partial_result(total, 0), partial_result(total, copy), true);
    }
    const std::string_view combine = to_string(kernel_[total].as<Accumulator>()->combine);
    accumulate(total, name(total),
               fmt::format("ht_vreduce_{}({})", combine, partial_result(total, 0)), false);
  }

  void print_turns(const Loop& loop) {
    const std::string begin = scope_.print(loop.begin);
    const std::string end = scope_.print(loop.end);
    const std::string index = declare_index(loop.index);
    const int step = loop.lanes * loop.copies;
    out_.line("ht_index {} = {};", index, begin);
    if (loop.end.range().max >= step) {
      out_.open("for (; {0} + {1} <= {2}; {0} += {1})", index, step, end);
      print_block(loop.body, {loop.index, loop.lanes, loop.copies, false});
      out_.close();
    }
    if (loop.remainder) {
      out_.open("for (; {0} < {1}; {0} += HT_LANES)", index, end);
      out_.line("const ht_index count = ht_min({} - {}, HT_LANES);", end, index);
      print_block(loop.body, {loop.index, loop.lanes, 1, true});
      out_.close();
    }
  }

  const Kernel& kernel_;
  const std::vector<std::string>& arrays_;
  FunctionScope& scope_;
  const Dialect& dialect_;
  CWriter& out_;
  Lanes lanes_;
  int copy_ = 0;
  int indices_ = 0;
  std::map<Ref, std::size_t> numbers_;
};

}  // namespace

std::string FunctionScope::print(const Dim& dim, bool is_wide) {
  const auto name_of = [this](const Dim& atom) -> std::optional<std::string> {
    if (const auto found = locals_.find(atom); found != locals_.end()) return found->second;
    for (const Dim& symbol : atom.symbols()) {
      if (locals_.contains(symbol)) return std::nullopt;
    }
    const auto position = std::find(sizes_.begin(), sizes_.end(), atom) - sizes_.begin();
    if (position == std::ssize(sizes_)) sizes_.push_back(atom);
    return size_name(position);
  };
  return DimPrinter{.name_of = name_of, .is_wide = is_wide, .dialect = dialect_}(dim);
}

void FunctionScope::include(std::string_view runtime_header) {
  if (!runtime_header.empty()) headers_.emplace(runtime_header);
}

void print_body(const Kernel& kernel, const std::vector<std::string>& arrays, FunctionScope& scope,
                CWriter& out) {
  BodyPrinter(kernel, arrays, scope, out).print_block(kernel.body, {});
}

void print_epilogue(const Kernel& kernel, const Dim& column, const std::vector<std::string>& arrays,
                    FunctionScope& scope, CWriter& out) {
  BodyPrinter(kernel, arrays, scope, out)
      .print_block(kernel.body, {.index = column, .partial = true});
}

}  // namespace hardtack::kernel
