/* Software floats: IEEE 754 to the bit, rounding to nearest with ties to even. An f32 is a uint32_t
 * and an f64 a uint64_t. No loop's turns depend on data. */
#ifndef HT_SOLANA_FLOATS_FLOATS_H
#define HT_SOLANA_FLOATS_FLOATS_H

#include "solana/floats/arithmetic.h"
#include "solana/floats/conversions.h"

#endif
