/* The two power series behind exp, log and the trigonometric functions. */
#ifndef HT_MATH_SERIES_H
#define HT_MATH_SERIES_H

#include "base.h"

/* The first `count` terms of 1 + z/3 + z^2/5 + ..., less the 1. With z = x^2 the series is
 * atanh(x) / x, and with z = -x^2 it is atan(x) / x. `count` is at most 15. */
HT_FUNCTION double ht_odd_reciprocal_series(double z, int count) {
  static const double reciprocals[] = {1.0,      1.0 / 3,  1.0 / 5,  1.0 / 7,  1.0 / 9,
                                       1.0 / 11, 1.0 / 13, 1.0 / 15, 1.0 / 17, 1.0 / 19,
                                       1.0 / 21, 1.0 / 23, 1.0 / 25, 1.0 / 27, 1.0 / 29};
  double sum = 0;
  for (int i = count - 1; i > 0; --i) sum = (sum + reciprocals[i]) * z;
  return sum;
}

/* 1/first! + z/(first + step)! + z^2/(first + 2 step)! + ..., ending at `last`, at most 17. */
HT_FUNCTION double ht_factorial_series(double z, int first, int step, int last) {
  static const double reciprocals[] = {1.0,
                                       1.0,
                                       1.0 / 2,
                                       1.0 / 6,
                                       1.0 / 24,
                                       1.0 / 120,
                                       1.0 / 720,
                                       1.0 / 5040,
                                       1.0 / 40320,
                                       1.0 / 362880,
                                       1.0 / 3628800,
                                       1.0 / 39916800,
                                       1.0 / 479001600,
                                       1.0 / 6227020800,
                                       1.0 / 87178291200,
                                       1.0 / 1307674368000,
                                       1.0 / 20922789888000,
                                       1.0 / 355687428096000};
  double sum = reciprocals[last];
  for (int i = last - step; i >= first; i -= step) sum = sum * z + reciprocals[i];
  return sum;
}

#endif
