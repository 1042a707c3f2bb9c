#include "ir/dtype.h"

#include "ir/narrow.h"

namespace hardtack {
namespace {

enum class Family { boolean, signed_integer, unsigned_integer, floating, unknown };

struct Row {
  DType type;
  std::string_view name;
  std::string_view short_name;
  std::size_t size;
  Family family;
};

constexpr Row rows[] = {
    {DType::f32, "float32", "f32", 4, Family::floating},
    {DType::i64, "int64", "i64", 8, Family::signed_integer},
    {DType::boolean, "bool", "bool", 1, Family::boolean},
    {DType::f16, "float16", "f16", 2, Family::floating},
    {DType::bf16, "bfloat16", "bf16", 2, Family::floating},
    {DType::f64, "float64", "f64", 8, Family::floating},
    {DType::i8, "int8", "i8", 1, Family::signed_integer},
    {DType::i16, "int16", "i16", 2, Family::signed_integer},
    {DType::i32, "int32", "i32", 4, Family::signed_integer},
    {DType::u8, "uint8", "u8", 1, Family::unsigned_integer},
    {DType::u16, "uint16", "u16", 2, Family::unsigned_integer},
    {DType::u32, "uint32", "u32", 4, Family::unsigned_integer},
    {DType::u64, "uint64", "u64", 8, Family::unsigned_integer},
    {DType::f8e4m3fn, "float8e4m3fn", "f8e4m3fn", 1, Family::floating},
    {DType::f8e4m3fnuz, "float8e4m3fnuz", "f8e4m3fnuz", 1, Family::floating},
    {DType::f8e5m2, "float8e5m2", "f8e5m2", 1, Family::floating},
    {DType::f8e5m2fnuz, "float8e5m2fnuz", "f8e5m2fnuz", 1, Family::floating},
    {DType::u4, "uint4", "u4", 1, Family::unsigned_integer},
    {DType::i4, "int4", "i4", 1, Family::signed_integer},
    {DType::f4e2m1, "float4e2m1", "f4e2m1", 1, Family::floating},
    {DType::f8e8m0, "float8e8m0", "f8e8m0", 1, Family::floating},
    {DType::u2, "uint2", "u2", 1, Family::unsigned_integer},
    {DType::i2, "int2", "i2", 1, Family::signed_integer},
    {DType::f6e2m3, "float6e2m3", "f6e2m3", 1, Family::floating},
    {DType::f6e3m2, "float6e3m2", "f6e3m2", 1, Family::floating},
    {DType::untyped, "void8", "void8", 1, Family::unknown},
};

const Row& row_of(DType type) {
  for (const Row& row : rows) {
    if (row.type == type) return row;
  }
  HT_UNREACHABLE();
}

}  // namespace

std::size_t size_of(DType type) { return row_of(type).size; }

int bit_width(DType type) {
  return is_narrow(type) ? format_of(type).bits : 8 * static_cast<int>(size_of(type));
}

bool is_float(DType type) { return row_of(type).family == Family::floating; }

bool is_integer(DType type) {
  return is_signed_integer(type) || row_of(type).family == Family::unsigned_integer;
}

bool is_signed_integer(DType type) { return row_of(type).family == Family::signed_integer; }

bool is_narrow(DType type) { return ht_narrow_format_of(static_cast<int>(type)) != nullptr; }

bool is_storage_only(DType type) {
  return type == DType::f16 || type == DType::bf16 || is_narrow(type);
}

std::string_view to_string(DType type) { return row_of(type).name; }

std::string_view short_name(DType type) { return row_of(type).short_name; }

std::optional<DType> dtype_from_name(std::string_view numpy_name) {
  for (const Row& row : rows) {
    if (row.name == numpy_name && row.family != Family::unknown) return row.type;
  }
  return std::nullopt;
}

std::optional<DType> dtype_from_number(int onnx_number) {
  for (const Row& row : rows) {
    if (static_cast<int>(row.type) == onnx_number && row.family != Family::unknown) return row.type;
  }
  return std::nullopt;
}

}  // namespace hardtack
