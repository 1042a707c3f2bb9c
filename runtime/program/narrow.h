/* The narrow types: floats of 8 bits or fewer, and integers of fewer than 8. An element is a byte
 * whose low bits are its code. The compiler shares this table. */
#ifndef HT_NARROW_H
#define HT_NARROW_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ht_narrow_format {
  int32_t type; /* a hardtack_type */
  int bits;
  bool is_signed;
  bool is_float;
  int largest; /* the code of the greatest finite value */
  /* Of floats. One without a fraction holds only powers of two, and no zero. */
  int fraction_bits;
  int bias;
  int nan;      /* a code, or 0 if there is none; 0x80 takes the place of -0 */
  int infinity; /* a code, or 0 if there is none */
} ht_narrow_format;

/* Null if the type is not narrow. */
const ht_narrow_format* ht_narrow_format_of(int32_t type);

/* The bits above the code are ignored. */
double ht_narrow_value(const ht_narrow_format* format, uint8_t byte);

/* The code of the nearest value. Ties go to the even code. */
uint8_t ht_narrow_nearest(const ht_narrow_format* format, double value);

#ifdef __cplusplus
}
#endif

#endif
