#include "decimal.h"

#include <float.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_POWER = 63, MAX_EXACT_POWER = 22 };

static const double powers_of_ten[MAX_POWER + 1] = {
    1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
    1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22, 1e23, 1e24, 1e25, 1e26, 1e27, 1e28, 1e29, 1e30, 1e31,
    1e32, 1e33, 1e34, 1e35, 1e36, 1e37, 1e38, 1e39, 1e40, 1e41, 1e42, 1e43, 1e44, 1e45, 1e46, 1e47,
    1e48, 1e49, 1e50, 1e51, 1e52, 1e53, 1e54, 1e55, 1e56, 1e57, 1e58, 1e59, 1e60, 1e61, 1e62, 1e63};

static double scale(double value, int power) {
  return power < 0 ? value / powers_of_ten[-power] : value * powers_of_ten[power];
}

/* A number's magnitude is digits x 10^power, but for digits beyond the 18th, which may be lost. */
typedef struct decimal {
  bool is_negative;
  uint64_t digits;
  int64_t power;
} decimal;

static bool is_digit(const char* at, const char* end) {
  return at < end && *at >= '0' && *at <= '9';
}

/* Reads eight digits at once, from a little-endian word. */
static bool scan_eight_digits(const char* at, uint64_t* value) {
  uint64_t word;
  memcpy(&word, at, sizeof word);
  word ^= 0x3030303030303030u;
  if ((word | (word + 0x0606060606060606u)) & 0xf0f0f0f0f0f0f0f0u) return false;
  word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ffu;
  word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffffu;
  *value = (word * 10000 + (word >> 32)) & 0xffffffffu;
  return true;
}

static const uint64_t full_digits = 1000000000000000000u;

static const char* scan_fraction(const char* at, const char* end, decimal* number) {
  if (!is_digit(at, end)) return NULL;
  uint64_t eight;
  while (end - at >= 8 && number->digits < full_digits / 100000000 &&
         scan_eight_digits(at, &eight)) {
    number->digits = number->digits * 100000000 + eight;
    number->power -= 8;
    at += 8;
  }
  for (; is_digit(at, end); ++at) {
    if (number->digits >= full_digits) continue;
    number->digits = number->digits * 10 + (unsigned)(*at - '0');
    --number->power;
  }
  return at;
}

static const char* scan_exponent(const char* at, const char* end, decimal* number) {
  const bool is_negative = at < end && *at == '-';
  if (is_negative || (at < end && *at == '+')) ++at;
  if (!is_digit(at, end)) return NULL;
  int64_t exponent = 0;
  for (; is_digit(at, end); ++at) {
    if (exponent < INT64_MAX / 100) exponent = exponent * 10 + (*at - '0');
  }
  number->power += is_negative ? -exponent : exponent;
  return at;
}

static const char* scan_decimal(const char* at, const char* end, decimal* result) {
  decimal number = {.is_negative = at < end && *at == '-'};
  at += number.is_negative;
  if (!is_digit(at, end) || (*at == '0' && is_digit(at + 1, end))) return NULL;
  for (; is_digit(at, end); ++at) {
    if (number.digits < full_digits) {
      number.digits = number.digits * 10 + (unsigned)(*at - '0');
    } else {
      ++number.power;
    }
  }
  if (at < end && *at == '.') at = scan_fraction(at + 1, end, &number);
  if (at != NULL && at < end && (*at | 0x20) == 'e') at = scan_exponent(at + 1, end, &number);
  *result = number;
  return at;
}

const char* ht_skip_number(const char* at, const char* end) {
  decimal number;
  return scan_decimal(at, end, &number);
}

static const char* scan_word(const char* at, const char* end, const char* word) {
  const size_t length = strlen(word);
  return (size_t)(end - at) >= length && memcmp(at, word, length) == 0 ? at + length : NULL;
}

static const char* scan_special(const char* at, const char* end, double* value) {
  const char* words[] = {"NaN", "Infinity", "-Infinity"};
  const double values[] = {__builtin_nan(""), __builtin_inf(), -__builtin_inf()};
  const bool is_quoted = at < end && *at == '"';
  for (int i = 0; i < 3; ++i) {
    const char* after = scan_word(at + is_quoted, end, words[i]);
    if (after == NULL) continue;
    *value = values[i];
    return is_quoted ? scan_word(after, end, "\"") : after;
  }
  return NULL;
}

/* The C library needs something after the number that stops it, and would go on into "0x1". */
static bool is_delimited(const char* after, const char* end) {
  return after < end && (*after | 0x20) != 'x';
}

/* Whether a double that is a few units in its last place off might round to the wrong float. */
static bool is_near_a_tie(double value) {
  enum { HALF = 1 << (DBL_MANT_DIG - FLT_MANT_DIG - 1), DOUBT = 16 };
  uint64_t bits;
  memcpy(&bits, &value, sizeof bits);
  return ((bits + DOUBT - HALF) & (2 * HALF - 1)) <= (uint64_t)2 * DOUBT;
}

const char* ht_scan_float(const char* at, const char* end, float* value) {
  decimal number;
  const char* after = scan_decimal(at, end, &number);
  if (after == NULL) {
    double special = 0;
    after = scan_special(at, end, &special);
    *value = (float)special;
    return after;
  }
  if (number.power >= -MAX_POWER && number.power <= MAX_POWER) {
    const double close = scale((double)number.digits, (int)number.power);
    if (close == 0 || (close >= FLT_MIN && close <= FLT_MAX && !is_near_a_tie(close))) {
      /* Signs are random, so a branch would be mispredicted. */
      *value = (float)close * (float)(1 - 2 * number.is_negative);
      return after;
    }
  }
  if (!is_delimited(after, end)) return NULL;
  *value = strtof(at, NULL);
  return after;
}

const char* ht_scan_double(const char* at, const char* end, double* value) {
  decimal number;
  const char* after = scan_decimal(at, end, &number);
  if (after == NULL) return scan_special(at, end, value);
  /* Both operands are then exact, so the result is rounded only once. */
  if (number.digits >> DBL_MANT_DIG == 0 && llabs(number.power) <= MAX_EXACT_POWER) {
    *value = scale((double)number.digits, (int)number.power) * (1 - 2 * number.is_negative);
    return after;
  }
  if (!is_delimited(after, end)) return NULL;
  *value = strtod(at, NULL);
  return after;
}

const char* ht_scan_integer(const char* at, const char* end, bool* is_negative,
                            uint64_t* magnitude) {
  *is_negative = at < end && *at == '-';
  at += *is_negative;
  if (!is_digit(at, end) || (*at == '0' && is_digit(at + 1, end))) return NULL;
  uint64_t value = 0;
  for (; is_digit(at, end); ++at) {
    if (value > UINT64_MAX / 10 || __builtin_add_overflow(value * 10, *at - '0', &value))
      return NULL;
  }
  if (at < end && *at == '.') {
    if (!is_digit(++at, end)) return NULL;
    while (at < end && *at == '0') ++at;
  }
  *magnitude = value;
  return is_digit(at, end) || (at < end && (*at | 0x20) == 'e') ? NULL : at;
}

static char* put(char* at, const char* text, int count) {
  memcpy(at, text, (size_t)count);
  return at + count;
}

char* ht_print_unsigned(char* at, uint64_t value) {
  char digits[20];
  int first = sizeof digits;
  do {
    digits[--first] = (char)('0' + value % 10);
    value /= 10;
  } while (value > 0);
  return put(at, digits + first, (int)sizeof digits - first);
}

char* ht_print_signed(char* at, int64_t value) {
  if (value < 0) *at++ = '-';
  return ht_print_unsigned(at, value < 0 ? -(uint64_t)value : (uint64_t)value);
}

static char* print_special(char* at, double value) {
  const char* text = value != value ? "\"NaN\"" : value < 0 ? "\"-Infinity\"" : "\"Infinity\"";
  return put(at, text, (int)strlen(text));
}

/* The fewest digits that lie well inside the interval that rounds to a positive float. The margin
 * covers our own rounding, and that of a reader that goes through a double. */
static decimal shorten(float magnitude) {
  const double margin = 1e-4;
  uint32_t bits;
  memcpy(&bits, &magnitude, sizeof bits);
  const uint32_t neighbour_bits[2] = {bits - 1, bits + 1};
  float neighbours[2];
  memcpy(neighbours, neighbour_bits, sizeof neighbours);
  const double value = magnitude, below = value - neighbours[0];
  const double above = magnitude == FLT_MAX ? below : neighbours[1] - value;

  /* Start from nine or ten digits, where the interval always holds some integers. */
  uint64_t wide_bits;
  memcpy(&wide_bits, &value, sizeof wide_bits);
  const int exponent = (int)(wide_bits >> (DBL_MANT_DIG - 1)) - (DBL_MAX_EXP - 1);
  int power = (int)(exponent * 0.30102999566 + 100) - 100 - 8;
  uint32_t low = (uint32_t)(scale(value - below / 2, -power) + margin) + 1;
  uint32_t high = (uint32_t)(scale(value + above / 2, -power) - margin);
  for (; (low + 9) / 10 <= high / 10; ++power) {
    low = (low + 9) / 10;
    high /= 10;
  }
  const uint32_t nearest = (uint32_t)(scale(value, -power) + 0.5);
  return (decimal){.digits = nearest < low ? low : nearest > high ? high : nearest, .power = power};
}

char* ht_print_float(char* at, float value) {
  if (!__builtin_isfinite(value)) return print_special(at, value);
  *at = '-';
  at += __builtin_signbit(value) != 0;
  if (value == 0) return put(at, "0.0", 3);

  const decimal number = shorten(__builtin_fabsf(value));
  char digits[HT_NUMBER_ROOM];
  const int count = (int)(ht_print_unsigned(digits, number.digits) - digits);
  const int whole = count + (int)number.power; /* how many come before the point */
  if (whole < -3 || whole > 9) {
    *at++ = digits[0];
    if (count > 1) at = put(put(at, ".", 1), digits + 1, count - 1);
    return ht_print_signed(put(at, "e", 1), whole - 1);
  }
  if (whole <= 0) return put(put(at, "0.000", 2 - whole), digits, count);
  if (whole < count) return put(put(put(at, digits, whole), ".", 1), digits + whole, count - whole);
  return put(put(put(at, digits, count), "00000000", whole - count), ".0", 2);
}

char* ht_print_double(char* at, double value) {
  if (!__builtin_isfinite(value)) return print_special(at, value);
  char* end = at + snprintf(at, HT_NUMBER_ROOM, "%.17g", value);
  return strpbrk(at, ".e") != NULL ? end : put(end, ".0", 2);
}
