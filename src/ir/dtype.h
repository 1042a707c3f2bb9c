#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace hardtack {

/// Element types, numbered as in ONNX and runtime/hardtack.h. f16 and bf16 are for storage: they
/// are moved and cast, and arithmetic on them is done in f32.
enum class DType : std::uint8_t {
  /// Bytes from a NumPy file, which does not say what narrow type they have. Never in a graph.
  untyped = 0,
  f32 = 1,
  u8 = 2,
  i8 = 3,
  u16 = 4,
  i16 = 5,
  i32 = 6,
  i64 = 7,
  boolean = 9,
  f16 = 10,
  f64 = 11,
  u32 = 12,
  u64 = 13,
  bf16 = 16,
  // The narrow types, each in the low bits of a byte. Nodes only move them and bitcast them:
  // ops/narrow.h writes their conversions in primitives.
  f8e4m3fn = 17,
  f8e4m3fnuz = 18,
  f8e5m2 = 19,
  f8e5m2fnuz = 20,
  u4 = 21,
  i4 = 22,
  f4e2m1 = 23,
  f8e8m0 = 24,
  u2 = 25,
  i2 = 26,
  f6e2m3 = 27,
  f6e3m2 = 28,
};

std::size_t size_of(DType type);
/// How many bits of an element count.
int bit_width(DType type);
bool is_float(DType type);
bool is_integer(DType type);  ///< False for bool.
bool is_signed_integer(DType type);
bool is_narrow(DType type);
bool is_storage_only(DType type);  ///< f16, bf16 and the narrow types.

/// NumPy's name for it, or else ONNX's: "float32", "bool", "float8e5m2".
std::string_view to_string(DType type);
/// The name in printed IR and in runtime functions: "f32", "bool".
std::string_view short_name(DType type);

std::optional<DType> dtype_from_name(std::string_view numpy_name);
std::optional<DType> dtype_from_number(int onnx_number);

}  // namespace hardtack
