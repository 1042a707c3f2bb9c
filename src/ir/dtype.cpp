#include "ir/dtype.h"

#include "support/error.h"

namespace hardtack {
namespace {

enum class Family { boolean, signed_integer, unsigned_integer, floating };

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
};

const Row& row_of(DType type) {
  for (const Row& row : rows) {
    if (row.type == type) return row;
  }
  HT_UNREACHABLE();
}

}  // namespace

std::size_t size_of(DType type) { return row_of(type).size; }

bool is_float(DType type) { return row_of(type).family == Family::floating; }

bool is_integer(DType type) { return type != DType::boolean && !is_float(type); }

bool is_signed_integer(DType type) { return row_of(type).family == Family::signed_integer; }

bool is_storage_only(DType type) { return type == DType::f16 || type == DType::bf16; }

std::string_view to_string(DType type) { return row_of(type).name; }

std::string_view short_name(DType type) { return row_of(type).short_name; }

std::optional<DType> dtype_from_name(std::string_view numpy_name) {
  for (const Row& row : rows) {
    if (row.name == numpy_name) return row.type;
  }
  return std::nullopt;
}

std::optional<DType> dtype_from_number(int onnx_number) {
  for (const Row& row : rows) {
    if (static_cast<int>(row.type) == onnx_number) return row.type;
  }
  return std::nullopt;
}

}  // namespace hardtack
