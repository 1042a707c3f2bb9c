/* What libm would give, for software floats, as ht_NAME_f32 and ht_NAME_f64. An f32 is nearly
 * always the nearest one. No loop's turns depend on data. */
#ifndef HT_SOLANA_MATH_MATH_H
#define HT_SOLANA_MATH_MATH_H

#include "solana/math/erf.h"
#include "solana/math/exponential.h"
#include "solana/math/trigonometric.h"

#endif
