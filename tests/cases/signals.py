"""Fourier transforms, and the windows and filters that go with them."""

import numpy as np

from cases.case import Case, along, numpy_oracle
from cases.expressions import floats, op


def spectrogram(signal):
    spectra = op.STFT(signal, 5, op.HannWindow(16))
    power = op.ReduceSumSquare(spectra, [3], keepdims=0)
    return op.MatMul(power, op.MelWeightMatrix(3, 16, 8000, 100.0, 4000.0))


def numpy_transforms(long, short):
    z = long[..., 0] + 1j * long[..., 1]
    spectra = [np.fft.fft(z), np.fft.ifft(z, 1100), np.fft.rfft(short[..., 0], axis=0)]
    waves = [np.fft.irfft(z, 9), np.fft.irfft(z, 2050)]
    return [np.stack([x.real, x.imag], -1) for x in spectra] + [x[..., None] for x in waves]


CASES = [
    Case(
        "speech",
        [spectrogram(floats(2, "n", 1)), op.HammingWindow(9, periodic=0), op.BlackmanWindow(8)],
        sizes=along("n", 16, 47),
    ),
    # ONNX Runtime's own error is beyond our tolerance at these lengths.
    Case(
        "transforms",
        [
            op.DFT(z := floats(2, 1024, 2, dtype=np.float64)),
            op.DFT(z, 1100, inverse=1),
            op.DFT(floats("n", 3, 1, dtype=np.float64), None, 0, onesided=1),
            op.DFT(z, 9, inverse=1, onesided=1),
            op.DFT(z, 2050, inverse=1, onesided=1),
        ],
        sizes=along("n", 1, 7),
        oracle=numpy_oracle(numpy_transforms),
    ),
]
