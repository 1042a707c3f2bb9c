// Fourier transforms and their kin. The last axis of a signal holds the parts of each number: the
// real part alone, or the real and the imaginary.
#pragma once

#include <vector>

#include "ops/builder.h"

namespace hardtack {

/// The spectrum along an axis, which is first cut or padded to `length`. If `onesided`, only its
/// first length / 2 + 1 bins.
Value fourier_transform(Builder& b, Value x, int axis, const Dim& length, bool onesided);

/// If `onesided`, `x` is the first half of the spectrum of a real signal, and the result is real.
Value inverse_fourier_transform(Builder& b, Value x, int axis, const Dim& length, bool onesided);

/// The spectra [batch, frames, bins, 2] of a signal [batch, time, parts], seen through a window
/// that moves by `hop`.
Value short_time_transform(Builder& b, Value signal, Value window, const Dim& hop, bool onesided);

/// The f64 sum of terms[i] * cos(2 pi i n / period), for each n below `size`.
Value cosine_window(Builder& b, const Dim& size, const Dim& period,
                    const std::vector<double>& terms);

/// f64 [length / 2 + 1, bands]: triangles over the bins of a spectrum, evenly spaced in mels
/// between two frequencies. The rate and the frequencies are f64 scalars.
Value mel_filters(Builder& b, const Dim& bands, const Dim& length, Value sample_rate, Value lowest,
                  Value highest);

}  // namespace hardtack
