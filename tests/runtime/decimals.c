/* Holds the server's text for numbers against the C library, for every STRIDEth float. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "decimal.h"

static long faults;

static void expect(bool is_true, const char* what, const char* text) {
  if (!is_true && ++faults <= 20) printf("%s: %s\n", what, text);
}

static uint32_t bits_of(float value) {
  uint32_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

static float float_of(uint32_t bits) {
  float value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

static uint64_t wide_bits_of(double value) {
  uint64_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

/* The text's null stands for the comma after it. */
static void check_reading(const char* text) {
  const char* end = text + strlen(text);
  float single;
  double wide;
  expect(ht_scan_float(text, end + 1, &single) == end &&
             bits_of(single) == bits_of(strtof(text, NULL)),
         "misread as a float", text);
  expect(ht_scan_double(text, end + 1, &wide) == end &&
             wide_bits_of(wide) == wide_bits_of(strtod(text, NULL)),
         "misread as a double", text);
}

static void check(uint32_t bits) {
  const float value = float_of(bits), next = float_of(bits + 1);
  if (!__builtin_isfinite(value)) return;
  char text[128];
  *ht_print_float(text, value) = '\0';
  expect(bits_of(strtof(text, NULL)) == bits, "misprinted", text);
  expect(bits_of((float)strtod(text, NULL)) == bits, "misprinted for a reader of doubles", text);
  expect(strlen(text) <= 15 && strpbrk(text, ".e") != NULL, "badly laid out", text);
  check_reading(text);
  *ht_print_double(text, value) = '\0';
  check_reading(text);
  if (!__builtin_isfinite(next)) return;
  /* The hard cases are near the tie between two floats. */
  snprintf(text, sizeof text, "%.*g", 8 + (int)(bits % 23), ((double)value + next) / 2);
  check_reading(text);
}

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const uint64_t stride = strtoull(argv[1], NULL, 10);
  for (uint64_t bits = 0; bits <= UINT32_MAX; bits += stride) check((uint32_t)bits);
  for (uint32_t exponent = 0; exponent < 512; ++exponent) {
    for (int step = -2; step <= 2; ++step) check((exponent << 23) + (uint32_t)step);
  }
  return faults > 0;
}
