/* Between numbers and JSON's text for them. The C library takes the rare hard cases: for all of a
 * picture's numbers, it would take longer than most models. */
#ifndef HT_DECIMAL_H
#define HT_DECIMAL_H

#include <stdbool.h>
#include <stdint.h>

/* Each reads one number from `at`, and gives its end, or null if there is no such number. Floats
 * are rounded to the nearest. They may be NaN, Infinity or -Infinity, with or without quotes. */
const char* ht_scan_float(const char* at, const char* end, float* value);
const char* ht_scan_double(const char* at, const char* end, double* value);
/* It may have a fraction of zeros, and no exponent. */
const char* ht_scan_integer(const char* at, const char* end, bool* is_negative,
                            uint64_t* magnitude);
/* Any number of JSON's own. */
const char* ht_skip_number(const char* at, const char* end);

enum { HT_NUMBER_ROOM = 32 };

/* Each writes to HT_NUMBER_ROOM bytes, and gives the end of its text. A float reads back as the
 * same bits, and has a point or an exponent; those that are not finite are in quotes. */
char* ht_print_float(char* at, float value);
char* ht_print_double(char* at, double value);
char* ht_print_signed(char* at, int64_t value);
char* ht_print_unsigned(char* at, uint64_t value);

#endif
