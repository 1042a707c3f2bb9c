#include "narrow.h"

#include <string.h>

#include "hardtack.h"

static const ht_narrow_format formats[] = {
    /* type, bits, is_signed, is_float, largest, fraction_bits, bias, nan, infinity */
    {HARDTACK_FLOAT8E4M3FN, 8, true, true, 0x7e, 3, 7, 0x7f, 0},
    {HARDTACK_FLOAT8E4M3FNUZ, 8, true, true, 0x7f, 3, 8, 0x80, 0},
    {HARDTACK_FLOAT8E5M2, 8, true, true, 0x7b, 2, 15, 0x7e, 0x7c},
    {HARDTACK_FLOAT8E5M2FNUZ, 8, true, true, 0x7f, 2, 16, 0x80, 0},
    {HARDTACK_FLOAT8E8M0, 8, false, true, 0xfe, 0, 127, 0xff, 0},
    {HARDTACK_FLOAT6E2M3, 6, true, true, 0x1f, 3, 1, 0, 0},
    {HARDTACK_FLOAT6E3M2, 6, true, true, 0x1f, 2, 3, 0, 0},
    {HARDTACK_FLOAT4E2M1, 4, true, true, 0x7, 1, 1, 0, 0},
    {HARDTACK_INT4, 4, true, false, 7, 0, 0, 0, 0},
    {HARDTACK_UINT4, 4, false, false, 15, 0, 0, 0, 0},
    {HARDTACK_INT2, 2, true, false, 1, 0, 0, 0, 0},
    {HARDTACK_UINT2, 2, false, false, 3, 0, 0, 0, 0},
};

const ht_narrow_format* ht_narrow_format_of(int32_t type) {
  for (size_t i = 0; i < sizeof formats / sizeof *formats; ++i) {
    if (formats[i].type == type) return &formats[i];
  }
  return NULL;
}

static double power_of_two(int exponent) {
  const uint64_t bits = (uint64_t)(exponent + 1023) << 52;
  double value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

static int sign_bit(const ht_narrow_format* format) {
  return format->is_signed ? 1 << (format->bits - 1) : 0;
}

/* Of a code without its sign. */
static double magnitude_of(const ht_narrow_format* format, int code) {
  if (!format->is_float) return code;
  if (code > format->largest) return code == format->infinity ? __builtin_inf() : __builtin_nan("");
  const int one = 1 << format->fraction_bits;
  const int exponent = code / one;
  const bool is_subnormal = exponent == 0 && format->fraction_bits > 0;
  const double unit = power_of_two(exponent + is_subnormal - format->bias - format->fraction_bits);
  return (code % one + (is_subnormal ? 0 : one)) * unit;
}

double ht_narrow_value(const ht_narrow_format* format, uint8_t byte) {
  const int code = byte & ((1 << format->bits) - 1);
  const int sign = code & sign_bit(format);
  if (!format->is_float) return code - 2 * sign;
  if (format->nan != 0 && code == format->nan) return __builtin_nan("");
  const double magnitude = magnitude_of(format, code - sign);
  return sign != 0 ? -magnitude : magnitude;
}

/* Magnitudes rise with their codes, so this is a binary search from 0 to `high`. */
static int nearest_code(const ht_narrow_format* format, double magnitude, int high) {
  int low = 0;
  while (low < high) {
    const int middle = (low + high) / 2;
    const double tie = (magnitude_of(format, middle) + magnitude_of(format, middle + 1)) / 2;
    if (magnitude < tie || (magnitude == tie && middle % 2 == 0)) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

uint8_t ht_narrow_nearest(const ht_narrow_format* format, double value) {
  if (value != value || (value < 0 && !format->is_signed)) return (uint8_t)format->nan;
  const int sign = __builtin_signbit(value) ? sign_bit(format) : 0;
  const double magnitude = __builtin_fabs(value);
  if (!format->is_float && sign != 0) {
    return (uint8_t)(-nearest_code(format, magnitude, sign) & (2 * sign - 1));
  }
  if (magnitude == __builtin_inf() && format->infinity != 0) {
    return (uint8_t)(sign | format->infinity);
  }
  const int code = sign | nearest_code(format, magnitude, format->largest);
  return (uint8_t)(code == format->nan ? 0 : code);
}
