#include "kernel/c_syntax.h"

#include <fmt/ranges.h>

#include <bit>
#include <cmath>

namespace hardtack::kernel {
namespace {

std::string_view infix_operator(ScalarOp function) {
  switch (function) {
    case ScalarOp::add: return "+";
    case ScalarOp::sub: return "-";
    case ScalarOp::mul: return "*";
    case ScalarOp::div: return "/";
    case ScalarOp::bit_and: return "&";
    case ScalarOp::bit_or: return "|";
    case ScalarOp::bit_xor: return "^";
    case ScalarOp::equal: return "==";
    case ScalarOp::less: return "<";
    case ScalarOp::less_equal: return "<=";
    default: return "";
  }
}

std::string integer_literal(std::int64_t value) {
  return value == Interval::lowest ? "INT64_MIN" : std::to_string(value);
}

std::string float_literal(double value, bool single) {
  const std::string_view suffix = single ? "f" : "";
  if (std::isnan(value)) return fmt::format("__builtin_nan{}(\"\")", suffix);
  std::string text = fmt::format("__builtin_inf{}()", suffix);
  if (std::isfinite(value)) {
    const double size = std::fabs(value);
    text = single ? fmt::format("{}", static_cast<float>(size)) : fmt::format("{}", size);
    if (text.find_first_of(".e") == std::string::npos) text += ".0";
    text += suffix;
  }
  return std::signbit(value) ? "(-" + text + ")" : text;
}

std::string float_bits_literal(const Tensor& scalar) {
  if (scalar.dtype() == DType::f32) {
    const float value = scalar.elements<float>()[0];
    return fmt::format("{:#010x}u /* {} */", std::bit_cast<std::uint32_t>(value), value);
  }
  const double value = scalar.elements<double>()[0];
  return fmt::format("UINT64_C({:#018x}) /* {} */", std::bit_cast<std::uint64_t>(value), value);
}

bool is_software_float(DType dtype, const Dialect& dialect) {
  return is_float(dtype) && !dialect.has_floats;
}

// The same C serves every target, so it takes an ht_index to have only 32 bits.
constexpr std::int64_t largest_index = std::numeric_limits<std::int32_t>::max();

bool fits_index(std::int64_t value) { return -largest_index <= value && value <= largest_index; }

/// An atom alone is a variable, or checked where it is defined.
bool may_overflow(const Dim& dim) {
  if (dim.as_atom() != nullptr) return false;
  if (!fits_index(dim.constant_term())) return true;
  std::int64_t reach = std::abs(dim.constant_term());
  for (const Term& term : dim.terms()) {
    const Interval range = to_dim(term).range();
    if (!fits_index(range.min) || !fits_index(range.max)) return true;
    reach += std::max(-range.min, range.max);
  }
  return reach > largest_index;
}

std::string print_atom(const DimPrinter& print, const std::shared_ptr<const Atom>& atom,
                       bool alone) {
  if (std::optional<std::string> name = print.name_of(to_dim(atom))) return *name;
  const std::string text = print.definition(*atom);
  return alone || text.starts_with("ht_") ? text : "(" + text + ")";
}

std::string print_checked(const DimPrinter& print, const Dim& dim) {
  const auto join = [&](std::string_view operation, const std::string& a, const std::string& b) {
    return a.empty() ? b
                     : fmt::format("ht_checked_{}({}, {}, {})", operation, print.checked_by, a, b);
  };
  const auto literal = [&](std::int64_t value) {
    return fits_index(value)
               ? integer_literal(value)
               : fmt::format("ht_checked({}, {})", print.checked_by, integer_literal(value));
  };
  std::string sum = dim.constant_term() == 0 ? "" : literal(dim.constant_term());
  for (const Term& term : dim.terms()) {
    std::string product = term.coefficient == 1 ? "" : literal(term.coefficient);
    for (const auto& atom : term.factors)
      product = join("mul", product, print_atom(print, atom, true));
    sum = join("add", sum, product);
  }
  return sum;
}

}  // namespace

std::string_view c_type(DType dtype, const Dialect& dialect) {
  switch (dtype) {
    case DType::f32: return dialect.f32_type;
    case DType::f64: return dialect.f64_type;
    case DType::i8: return "int8_t";
    case DType::i16: return "int16_t";
    case DType::i32: return "int32_t";
    case DType::i64: return "int64_t";
    case DType::boolean:
    case DType::u8: return "uint8_t";
    case DType::f16:
    case DType::bf16:
    case DType::u16: return "uint16_t";
    case DType::u32: return "uint32_t";
    case DType::u64: return "uint64_t";
    default: HT_ASSERT(is_narrow(dtype)); return "uint8_t";
  }
}

std::string c_literal(const Tensor& scalar, const Dialect& dialect) {
  const DType dtype = scalar.dtype();
  if (is_narrow(dtype)) return fmt::format("{:#04x}", scalar.elements<std::uint8_t>()[0]);
  if (is_storage_only(dtype)) return fmt::format("{:#06x}", scalar.elements<std::uint16_t>()[0]);
  if (is_software_float(dtype, dialect)) return float_bits_literal(scalar);
  if (is_float(dtype)) return float_literal(scalar.double_at(0), dtype == DType::f32);
  if (dtype == DType::u64) return fmt::format("UINT64_C({})", scalar.elements<std::uint64_t>()[0]);
  if (dtype == DType::u32) return fmt::format("{}u", scalar.integer_at(0));
  const std::string text = integer_literal(scalar.integer_at(0));
  return text.starts_with('-') ? "(" + text + ")" : text;
}

std::string c_literal(float value) { return float_literal(value, true); }

std::string DimPrinter::operator()(const Dim& dim) const {
  if (dim.is_constant()) return integer_literal(dim.value());
  if (!checked_by.empty() && may_overflow(dim)) return print_checked(*this, dim);
  std::string text;
  const auto append = [&text](std::int64_t coefficient, std::vector<std::string> factors) {
    const bool subtracts = coefficient < 0 && coefficient != Interval::lowest;
    text += text.empty() ? (subtracts ? "-" : "") : (subtracts ? " - " : " + ");
    const std::int64_t size = subtracts ? -coefficient : coefficient;
    if (size != 1 || factors.empty()) factors.insert(factors.begin(), integer_literal(size));
    text += fmt::format("{}", fmt::join(factors, " * "));
  };
  for (const Term& term : dim.terms()) {
    std::vector<std::string> factors;
    for (const auto& atom : term.factors) {
      factors.push_back(print_atom(*this, atom, dim.as_atom() != nullptr));
    }
    if (is_wide && may_overflow(dim)) factors[0].insert(0, "(int64_t)");
    append(term.coefficient, std::move(factors));
  }
  if (dim.constant_term() != 0) append(dim.constant_term(), {});
  return text;
}

std::string DimPrinter::definition(const Atom& atom) const {
  HT_ASSERT(atom.kind != Atom::Kind::symbol);
  // Exporters write "no limit" as a huge number, which must stay huge in an ht_index.
  const auto argument = [&](const Dim& dim) {
    const bool is_huge = dim.is_constant() && !fits_index(dim.value());
    return is_huge || (is_wide && may_overflow(dim)) ? fmt::format("ht_saturate({})", (*this)(dim))
                                                     : (*this)(dim);
  };
  const auto call = [&](std::string_view function) {
    std::string text = argument(atom.operands[0]);
    for (std::size_t i = 1; i < atom.operands.size(); ++i) {
      text = fmt::format("{}({}, {})", function, text, argument(atom.operands[i]));
    }
    return text;
  };
  const auto divide = [&](std::string_view symbol, std::string_view function) {
    const bool is_plain = atom.operands[0].range().min >= 0 && atom.operands[1].range().min >= 1;
    if (!dialect->has_signed_division) {
      return call(fmt::format("{}_{}", function, is_plain ? "unsigned" : "signed"));
    }
    if (!is_plain) return call(function);
    const auto grouped = [&](const Dim& dim) {
      const std::string text = (*this)(dim);
      return text.find(' ') == std::string::npos ? text : "(" + text + ")";
    };
    return fmt::format("{} {} {}", grouped(atom.operands[0]), symbol, grouped(atom.operands[1]));
  };
  switch (atom.kind) {
    case Atom::Kind::floor_div: return divide("/", "ht_floor_div");
    case Atom::Kind::mod: return divide("%", "ht_mod");
    case Atom::Kind::min: return call("ht_min");
    case Atom::Kind::max: return call("ht_max");
    default: return call("ht_broadcast");
  }
}

std::string scalar_expression(ScalarOp function, DType dtype, const std::vector<std::string>& x,
                              const Dialect& dialect) {
  if (!header_for(function, dtype, false, dialect).empty()) {
    return fmt::format("ht_{}_{}({})", to_string(function), short_name(dtype), fmt::join(x, ", "));
  }
  const std::string_view type = c_type(dtype, dialect);
  const std::string_view infix = infix_operator(function);
  // Signed overflow is undefined in C, and unsigned arithmetic wraps.
  const std::string_view wrapping = size_of(dtype) == 8 ? "uint64_t" : "uint32_t";
  switch (function) {
    case ScalarOp::select: return fmt::format("{} ? {} : {}", x[0], x[1], x[2]);
    case ScalarOp::bit_not:
      return dtype == DType::boolean ? "!" + x[0] : fmt::format("({})~{}", type, x[0]);
    case ScalarOp::neg:
      return is_float(dtype) ? "-" + x[0] : fmt::format("({})-({}){}", type, wrapping, x[0]);
    case ScalarOp::add:
    case ScalarOp::sub:
    case ScalarOp::mul:
      if (is_float(dtype)) break;
      return fmt::format("({0})(({1}){2} {3} ({1}){4})", type, wrapping, x[0], infix, x[1]);
    default: break;
  }
  return fmt::format("{} {} {}", x[0], infix, x[1]);
}

std::string vector_expression(ScalarOp function, DType dtype, const std::vector<std::string>& x) {
  if (function == ScalarOp::neg) return "-" + x[0];
  if (function == ScalarOp::bit_not) return "~" + x[0];
  const std::string_view infix = infix_operator(function);
  const bool wraps = is_integer(dtype) && (infix == "+" || infix == "-" || infix == "*");
  if (!infix.empty() && !wraps) return fmt::format("{} {} {}", x[0], infix, x[1]);
  return fmt::format("ht_{}{}({})", is_float(dtype) ? 'v' : 'i', to_string(function),
                     fmt::join(x, ", "));
}

std::string convert_vector_expression(DType from, DType to, const std::string& x) {
  if (to == DType::boolean) return x + " != 0";
  const std::string number = from == DType::boolean ? "-" + x : x;
  if (is_float(to)) return fmt::format("ht_vfrom_integers({})", number);
  if (!is_float(from)) return fmt::format("ht_iwrap_{}({})", short_name(to), number);
  return fmt::format("ht_ifrom_floats({}, {}, {})", x, c_literal(identity_of(ScalarOp::max, to)),
                     c_literal(identity_of(ScalarOp::min, to)));
}

std::string convert_expression(DType from, DType to, const std::string& x, const Dialect& dialect) {
  const bool is_software = is_software_float(from, dialect) || is_software_float(to, dialect);
  if (to == DType::boolean && !is_software) return x + " != 0";
  if (is_software || is_storage_only(from) || is_storage_only(to) ||
      (is_float(from) && is_integer(to))) {
    return fmt::format("ht_{}_from_{}({})", short_name(to), short_name(from), x);
  }
  return fmt::format("({}){}", c_type(to, dialect), x);
}

std::string reinterpret_expression(DType from, DType to, const std::string& x,
                                   const Dialect& dialect) {
  const auto is_c_float = [&](DType dtype) {
    return dialect.has_floats && is_float(dtype) && !is_storage_only(dtype);
  };
  const std::string bits =
      is_c_float(from) ? fmt::format("ht_bits_of_{}({})", short_name(from), x) : x;
  if (!is_c_float(to)) return fmt::format("({}){}", c_type(to, dialect), bits);
  return fmt::format("ht_{}_of_bits((uint{}_t){})", short_name(to), 8 * size_of(to), bits);
}

std::string_view header_for(ScalarOp function, DType dtype, bool vector, const Dialect& dialect) {
  if (vector && !is_float(dtype)) return "integer_vector.h";
  const std::string_view simple = is_float(dtype) ? dialect.float_header : dialect.integer_header;
  const std::string_view of_operator = is_software_float(dtype, dialect) ? simple : "";
  switch (function) {
    case ScalarOp::bit_not:
    case ScalarOp::select: return "";
    case ScalarOp::neg: return of_operator;
    case ScalarOp::div: return is_float(dtype) ? of_operator : simple;
    case ScalarOp::abs:
    case ScalarOp::min:
    case ScalarOp::max: return vector ? "" : simple;
    case ScalarOp::floor:
    case ScalarOp::ceil:
    case ScalarOp::round:
    case ScalarOp::sqrt: return vector ? "" : dialect.exact_header;
    case ScalarOp::pow:
    case ScalarOp::sin:
    case ScalarOp::cos:
      if (vector) return "math/vectorized_wide.h";
      [[fallthrough]];
    default:
      if (!infix_operator(function).empty()) return of_operator;
      return vector ? "math/vectorized.h" : is_float(dtype) ? dialect.math_header : simple;
  }
}

}  // namespace hardtack::kernel
