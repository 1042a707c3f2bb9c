/* exp and log of doubles, and the functions that follow from them. */
#ifndef HT_MATH_EXPONENTIAL_H
#define HT_MATH_EXPONENTIAL_H

#include "math/exact.h"
#include "math/series.h"

/* ln(2) in two parts, the first so short that its product with an exponent is exact. */
#define HT_LN2_HIGH 0x1.62e42feep-1
#define HT_LN2_LOW 0x1.a39ef35793c76p-33

/* The first 26 bits of x. The product of two such numbers is exact. */
HT_INLINE double ht_high_half(double x) { return ht_f64_of_bits(ht_bits_of_f64(x) >> 27 << 27); }

/* For |x| <= ln(2) / 2. */
HT_FUNCTION double ht_expm1_near_zero(double x) {
  return x * (1 + x * ht_factorial_series(x, 2, 1, 13));
}

/* e^(high + low), where `low` is a small correction. */
HT_FUNCTION double ht_exp_of_sum(double high, double low) {
  if (high != high) return high;
  if (ht_abs_f64(high) > 750) return high > 0 ? HT_INFINITY : 0;
  const int n = (int)ht_round_f64(high * 1.4426950408889634);
  const double r = (high - n * HT_LN2_HIGH) + (low - n * HT_LN2_LOW);
  /* 2^n is applied in two halves, so that results overflow and become denormal as they should. */
  return (1 + ht_expm1_near_zero(r)) * ht_power_of_two(n / 2) * ht_power_of_two(n - n / 2);
}

HT_FUNCTION double ht_exp_f64(double x) { return ht_exp_of_sum(x, 0); }

HT_FUNCTION double ht_expm1_f64(double x) {
  return ht_abs_f64(x) < 0.34 ? ht_expm1_near_zero(x) : ht_exp_f64(x) - 1;
}

/* log(x) = the result + *low, to the 58 bits that pow needs. The result is a high half.
 * x is positive and finite. */
HT_FUNCTION double ht_log_as_sum(double x, double* low) {
  int n;
  double m = ht_mantissa(x, &n);
  if (m > 1.4142135623730951) {
    m /= 2;
    n += 1;
  }
  /* log(1 + f) = 2 atanh(s), for s = f / (2 + f) = s_high + s_low. */
  const double f = m - 1, f_high = ht_high_half(f);
  const double s = f / (2 + f), s_high = ht_high_half(s);
  const double s_low = (f - 2 * s_high - s_high * f_high - s_high * (f - f_high)) / (2 + f);
  const double rest = 2 * (s_low + s * ht_odd_reciprocal_series(s * s, 12)) + n * HT_LN2_LOW;
  const double high = ht_high_half(n * HT_LN2_HIGH + 2 * s_high + rest);
  *low = (n * HT_LN2_HIGH - high) + 2 * s_high + rest;
  return high;
}

HT_FUNCTION double ht_log_f64(double x) {
  if (x <= 0) return x == 0 ? -HT_INFINITY : HT_NAN;
  if (!(x < HT_INFINITY)) return x;
  double low;
  const double high = ht_log_as_sum(x, &low);
  return high + low;
}

HT_FUNCTION double ht_log1p_f64(double x) {
  const double sum = 1 + x;
  if (sum == 1) return x;
  if (sum == 0 || sum == HT_INFINITY) return ht_log_f64(sum);
  return ht_log_f64(sum) + (x - (sum - 1)) / sum; /* Makes up for what the sum rounded away. */
}

/* For x >= 0 and y != 0, neither of them NaN. */
HT_FUNCTION double ht_pow_of_size(double x, double y) {
  if (x == 1) return 1;
  if (x == 0 || x == HT_INFINITY) return (x == 0) == (y < 0) ? HT_INFINITY : 0;
  if (y > 0 && y <= 64 && y == (int)y) {
    /* Multiplying is exact where the result can be: 3^6 must not truncate to 728. */
    double result = 1;
    for (int bits = (int)y; bits != 0; bits >>= 1, x *= x) {
      if (bits & 1) result *= x;
    }
    return result;
  }
  double log_low;
  const double log_high = ht_log_as_sum(x, &log_low), y_high = ht_high_half(y);
  return ht_exp_of_sum(y_high * log_high, (y - y_high) * log_high + y * log_low);
}

HT_FUNCTION double ht_pow_f64(double x, double y) {
  if (y == 0 || x == 1) return 1;
  if (x != x || y != y) return HT_NAN;
  const double size = ht_pow_of_size(ht_abs_f64(x), y);
  if (!ht_has_sign_bit(x)) return size;
  if (ht_round_f64(y) != y) return x == 0 || x == -HT_INFINITY ? size : HT_NAN;
  return ht_round_f64(y / 2) == y / 2 ? size : -size;
}

HT_FUNCTION double ht_tanh_f64(double x) {
  const double less_one = ht_expm1_f64(-2 * ht_abs_f64(x));
  return ht_with_sign_of(-less_one / (2 + less_one), x);
}

HT_FUNCTION double ht_sigmoid_f64(double x) {
  const double small = ht_exp_f64(-ht_abs_f64(x));
  return (x < 0 ? small : 1) / (1 + small);
}

/* erf(x) = 2 / sqrt(pi) x e^(-x^2) (1 + 2x^2 / 3 + (2x^2)^2 / (3 * 5) + ...), whose terms are all
 * positive, so that nothing cancels. */
HT_FUNCTION double ht_erf_f64(double x) {
  const double size = ht_abs_f64(x), square = x * x;
  if (x != x) return x;
  if (size >= 6) return ht_with_sign_of(1, x);
  double sum = 1, term = 1;
  for (int odd = 3; term > sum * 0x1p-54; odd += 2) {
    term *= 2 * square / odd;
    sum += term;
  }
  return ht_with_sign_of(ht_min_f64(1.1283791670955126 * ht_exp_f64(-square) * sum * size, 1), x);
}

#endif
