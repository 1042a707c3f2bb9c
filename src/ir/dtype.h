#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace hardtack {

/// Element types, numbered as in ONNX and runtime/hardtack.h. f16 and bf16 are for storage: they
/// are moved and cast, and arithmetic on them is done in f32.
enum class DType : std::uint8_t {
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
};

std::size_t size_of(DType type);
bool is_float(DType type);
bool is_integer(DType type);  ///< False for bool.
bool is_signed_integer(DType type);
bool is_storage_only(DType type);

/// NumPy's name for it: "float32", "bool".
std::string_view to_string(DType type);
/// The name in printed IR and in runtime functions: "f32", "bool".
std::string_view short_name(DType type);

std::optional<DType> dtype_from_name(std::string_view numpy_name);
std::optional<DType> dtype_from_number(int onnx_number);

}  // namespace hardtack
