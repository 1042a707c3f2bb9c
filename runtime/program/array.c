#include "array.h"

#include <stdlib.h>
#include <string.h>

#include "narrow.h"

static const ht_element_type element_types[] = {
    {HARDTACK_FLOAT32, "float32", 'f', 4},
    {HARDTACK_FLOAT64, "float64", 'f', 8},
    {HARDTACK_FLOAT16, "float16", 'f', 2},
    {HARDTACK_BFLOAT16, "bfloat16", 'V', 2},
    {HARDTACK_INT8, "int8", 'i', 1},
    {HARDTACK_UINT8, "uint8", 'u', 1},
    {HARDTACK_INT16, "int16", 'i', 2},
    {HARDTACK_UINT16, "uint16", 'u', 2},
    {HARDTACK_INT32, "int32", 'i', 4},
    {HARDTACK_UINT32, "uint32", 'u', 4},
    {HARDTACK_INT64, "int64", 'i', 8},
    {HARDTACK_UINT64, "uint64", 'u', 8},
    {HARDTACK_BOOL, "bool", 'b', 1},
    {HT_UNTYPED, "void8", 'V', 1}, /* first of its kind, so that files are read as this */
    {HARDTACK_FLOAT8E4M3FN, "float8e4m3fn", 'V', 1},
    {HARDTACK_FLOAT8E4M3FNUZ, "float8e4m3fnuz", 'V', 1},
    {HARDTACK_FLOAT8E5M2, "float8e5m2", 'V', 1},
    {HARDTACK_FLOAT8E5M2FNUZ, "float8e5m2fnuz", 'V', 1},
    {HARDTACK_UINT4, "uint4", 'V', 1},
    {HARDTACK_INT4, "int4", 'V', 1},
    {HARDTACK_FLOAT4E2M1, "float4e2m1", 'V', 1},
    {HARDTACK_FLOAT8E8M0, "float8e8m0", 'V', 1},
    {HARDTACK_UINT2, "uint2", 'V', 1},
    {HARDTACK_INT2, "int2", 'V', 1},
    {HARDTACK_FLOAT6E2M3, "float6e2m3", 'V', 1},
    {HARDTACK_FLOAT6E3M2, "float6e3m2", 'V', 1},
};

enum { TYPE_COUNT = sizeof element_types / sizeof *element_types };

const ht_element_type* ht_type_by_number(int32_t type) {
  for (int i = 0; i < TYPE_COUNT; ++i) {
    if (element_types[i].type == type) return &element_types[i];
  }
  return NULL;
}

const ht_element_type* ht_type_by_kind(char kind, size_t bytes) {
  for (int i = 0; i < TYPE_COUNT; ++i) {
    if (element_types[i].kind == kind && element_types[i].bytes == bytes) return &element_types[i];
  }
  return NULL;
}

bool ht_measure_array(ht_array* array) {
  size_t bytes = ht_type_by_number(array->type)->bytes;
  bool empty = false;
  for (int axis = 0; axis < array->tensor.rank; ++axis) {
    const int64_t extent = array->tensor.shape[axis];
    if (extent < 0 || (uint64_t)extent > PTRDIFF_MAX / bytes) return false;
    if (extent == 0) empty = true;
    if (extent != 0) bytes *= (size_t)extent;
  }
  array->tensor.bytes = empty ? 0 : bytes;
  return true;
}

bool ht_allocate_array(ht_array* array, ht_failure* failure) {
  array->tensor.data = malloc(array->tensor.bytes > 0 ? array->tensor.bytes : 1);
  return array->tensor.data != NULL || ht_fail_for_memory(failure, array->tensor.bytes);
}

void ht_free_array(ht_array* array) {
  free(array->tensor.data);
  array->tensor.data = NULL;
}

void ht_append_shape(ht_text* text, const hardtack_tensor* tensor) {
  ht_append(text, "[");
  for (int axis = 0; axis < tensor->rank; ++axis) {
    ht_append(text, "%s%lld", axis > 0 ? ", " : "", (long long)tensor->shape[axis]);
  }
  ht_append(text, "]");
}

/* The 16-bit floats differ only in how many of their bits are the fraction's. */
enum { FLOAT16_FRACTION = 10, BFLOAT16_FRACTION = 7 };

static double power_of_two(int exponent) {
  const uint64_t bits = (uint64_t)(exponent + 1023) << 52;
  double value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

static double decode_half(uint16_t bits, int fraction_bits) {
  const int bias = 0x3fff >> fraction_bits;
  const int exponent = (bits & 0x7fff) >> fraction_bits;
  const int fraction = bits & ((1 << fraction_bits) - 1);
  double value;
  if (exponent > 2 * bias) {
    value = fraction != 0 ? __builtin_nan("") : __builtin_inf();
  } else if (exponent == 0) {
    value = fraction * power_of_two(1 - bias - fraction_bits);
  } else {
    value = (fraction + (1 << fraction_bits)) * power_of_two(exponent - bias - fraction_bits);
  }
  return bits & 0x8000 ? -value : value;
}

/* Rounds to the nearest, and ties to even. */
static uint16_t encode_half(double value, int fraction_bits) {
  const int bias = 0x3fff >> fraction_bits;
  const unsigned infinity = 0x7fffu >> fraction_bits << fraction_bits;
  uint64_t bits;
  memcpy(&bits, &value, sizeof bits);
  const unsigned sign = bits >> 48 & 0x8000;
  int exponent = (int)(bits >> 52 & 0x7ff) - 1023;
  if (value != value) return 0x7fff;
  if (exponent > bias) return sign | infinity;
  if (exponent < 1 - bias) exponent = 1 - bias;
  const double units = (sign ? -value : value) * power_of_two(fraction_bits - exponent);
  unsigned rounded = (unsigned)units;
  const double rest = units - rounded;
  if (rest > 0.5 || (rest == 0.5 && rounded % 2 == 1)) ++rounded;
  /* The leading one lands in the exponent, and so does a carry. */
  return sign | (((unsigned)(exponent + bias - 1) << fraction_bits) + rounded);
}

/* The value of any element, without loss. */
typedef struct number {
  double real; /* the nearest double */
  bool whole;  /* whether it is an integer of 64 bits and a sign */
  bool negative;
  uint64_t magnitude;
} number;

static number from_real(double real) {
  const double size = real < 0 ? -real : real;
  const uint64_t magnitude = size < power_of_two(64) ? (uint64_t)size : 0;
  return (number){real, (double)magnitude == size, real < 0, magnitude};
}

static number from_unsigned(uint64_t value) { return (number){(double)value, true, false, value}; }

static number from_signed(int64_t value) {
  return (number){(double)value, true, value < 0, value < 0 ? -(uint64_t)value : (uint64_t)value};
}

static number load(const ht_array* array, size_t i) {
  const void* data = array->tensor.data;
  switch (array->type) {
    case HARDTACK_FLOAT64: return from_real(((const double*)data)[i]);
    case HARDTACK_FLOAT32: return from_real(((const float*)data)[i]);
    case HARDTACK_FLOAT16:
      return from_real(decode_half(((const uint16_t*)data)[i], FLOAT16_FRACTION));
    case HARDTACK_BFLOAT16:
      return from_real(decode_half(((const uint16_t*)data)[i], BFLOAT16_FRACTION));
    case HARDTACK_INT8: return from_signed(((const int8_t*)data)[i]);
    case HARDTACK_INT16: return from_signed(((const int16_t*)data)[i]);
    case HARDTACK_INT32: return from_signed(((const int32_t*)data)[i]);
    case HARDTACK_INT64: return from_signed(((const int64_t*)data)[i]);
    case HARDTACK_UINT16: return from_unsigned(((const uint16_t*)data)[i]);
    case HARDTACK_UINT32: return from_unsigned(((const uint32_t*)data)[i]);
    case HARDTACK_UINT64: return from_unsigned(((const uint64_t*)data)[i]);
    case HARDTACK_BOOL:
    case HARDTACK_UINT8: return from_unsigned(((const uint8_t*)data)[i]);
    default:
      return from_real(
          ht_narrow_value(ht_narrow_format_of(array->type), ((const uint8_t*)data)[i]));
  }
}

/* Rounds floats and wraps integers. */
static void store(ht_array* array, size_t i, number value) {
  void* data = array->tensor.data;
  const uint64_t bits = value.negative ? -value.magnitude : value.magnitude;
  switch (array->type) {
    case HARDTACK_FLOAT64: ((double*)data)[i] = value.real; break;
    case HARDTACK_FLOAT32: ((float*)data)[i] = (float)value.real; break;
    case HARDTACK_FLOAT16: ((uint16_t*)data)[i] = encode_half(value.real, FLOAT16_FRACTION); break;
    case HARDTACK_BFLOAT16:
      ((uint16_t*)data)[i] = encode_half(value.real, BFLOAT16_FRACTION);
      break;
    case HARDTACK_BOOL: ((uint8_t*)data)[i] = bits != 0; break;
    case HARDTACK_INT8:
    case HARDTACK_UINT8: ((uint8_t*)data)[i] = (uint8_t)bits; break;
    case HARDTACK_INT16:
    case HARDTACK_UINT16: ((uint16_t*)data)[i] = (uint16_t)bits; break;
    case HARDTACK_INT32:
    case HARDTACK_UINT32: ((uint32_t*)data)[i] = (uint32_t)bits; break;
    case HARDTACK_INT64:
    case HARDTACK_UINT64: ((uint64_t*)data)[i] = bits; break;
    default: ((uint8_t*)data)[i] = ht_narrow_nearest(ht_narrow_format_of(array->type), value.real);
  }
}

static bool is_nan(number value) { return value.real != value.real; }

static bool is_same_integer(number a, number b) {
  return a.whole && b.whole && a.negative == b.negative && a.magnitude == b.magnitude;
}

static bool is_float(const ht_element_type* type) {
  const ht_narrow_format* narrow = ht_narrow_format_of(type->type);
  return narrow != NULL ? narrow->is_float : type->kind == 'f' || type->kind == 'V';
}

static bool refuse_value(const ht_array* from, size_t i, const ht_element_type* to,
                         ht_failure* failure) {
  const ht_element_type* type = ht_type_by_number(from->type);
  const number value = load(from, i);
  ht_text text = {""};
  if (value.whole) {
    ht_append(&text, "%s%llu", value.negative ? "-" : "", (unsigned long long)value.magnitude);
  } else {
    ht_append(&text, "%.9g", value.real);
  }
  ht_fail(failure, "", "converting %s to %s would change the value %s (element %zu)", type->name,
          to->name, text.chars, i);
  ht_append(&failure->hint, "check the data, or convert it to %s yourself before saving it",
            to->name);
  return false;
}

bool ht_convert_array(const ht_array* from, int32_t type, ht_array* to, ht_failure* failure) {
  const ht_element_type* source = ht_type_by_number(from->type);
  const ht_element_type* target = ht_type_by_number(type);
  *to = *from;
  to->type = type;
  to->tensor.data = NULL;
  if (from->type == HT_UNTYPED && ht_narrow_format_of(type) == NULL) {
    return ht_fail(failure, "convert it before saving it, as with x.astype('float32')",
                   "it holds bytes of no stated type, which cannot be converted to %s",
                   target->name);
  }
  if (!ht_measure_array(to)) return ht_fail_for_memory(failure, SIZE_MAX);
  if (!ht_allocate_array(to, failure)) return false;
  if (from->type == HT_UNTYPED) {
    if (to->tensor.bytes > 0) memcpy(to->tensor.data, from->tensor.data, to->tensor.bytes);
    return true;
  }

  const bool may_round = is_float(source) && is_float(target);
  const size_t count = to->tensor.bytes / target->bytes;
  for (size_t i = 0; i < count; ++i) {
    const number value = load(from, i);
    store(to, i, value);
    const number stored = load(to, i);
    /* Some narrow floats have no NaN, and one has nothing but NaN for a negative number. */
    const bool is_kept =
        may_round ? is_nan(value) == is_nan(stored) : is_same_integer(value, stored);
    if (!is_kept) {
      ht_free_array(to);
      return refuse_value(from, i, target, failure);
    }
  }
  return true;
}
