"""The ways in which graphs are compiled and run."""

from dataclasses import dataclass, field, replace

from random_graphs.draft import Traits
from standin import NVCC

# Without optimisation a graph compiles several times faster. The pool would keep small jobs whole.
CLANG = "clang -O0 -DHARDTACK_SHARE_EVERY_JOB"
QUICK = ("--cc", CLANG)
SANITIZED = ("--cc", f"{CLANG} -fsanitize=address,undefined -fno-sanitize-recover=all")
ON_CUDA = ("--cc", str(NVCC))

DIRECT = Traits(winograd=False)
LARGE = Traits(heavy=True, large=True, most_elements=600_000, special_values=False)
MIDDLING = replace(LARGE, most_elements=80_000)
# A build measures a precision on made-up inputs, which must not choose sizes.
SMOOTH = Traits(jumps=False, sized_by_data=False, special_values=False, most_elements=10_000)
# The NEON of ARMv7 flushes subnormal numbers.
ARMV7 = Traits(most_elements=10_000, subnormals=False)
EMULATED = Traits(most_elements=10_000)
ON_BOARD = Traits(sized_by_data=False, winograd=False, most_elements=1000)
ON_CHAIN = Traits(dynamic=False, sized_by_data=False, winograd=False, most_elements=400)


@dataclass(frozen=True)
class Configuration:
    share: float  # Of the graphs of a hunt.
    options: tuple = ()
    target: str = "host"
    isa: str | None = None
    threads: int = 1
    traits: Traits = field(default_factory=Traits)
    batch: int = 50  # Graphs in one build.
    bounds: bool = False  # Tells the compiler the range of each dynamic size.
    # For a reduced precision: the error of its arithmetic, as a share of a tensor's largest value.
    noise: float = 0.0
    calibrates: bool = False
    # Activations are rounded, so a tie may part the compiled code from the evaluator.
    rounds: bool = False
    needs_gpu: bool = False
    tunes: bool = False  # Takes other candidates than the cost model's.


def _reduced(share, precision, noise, *options, traits=SMOOTH, **rest):
    options = ("--precision", precision, *options)
    return Configuration(share, options, traits=traits, noise=noise, bounds=True, **rest)


def _quick(share, *options, **rest):
    return Configuration(share, (*QUICK, *options), batch=100, **rest)


def _weights(share, precision, noise, *options, **rest):
    """Every layer is reduced, whatever that costs in accuracy."""
    traits = replace(SMOOTH, heavy=True)
    return _reduced(share, precision, noise, "--max-error", "1000", *options, traits=traits, **rest)


def _calibrated(share, *options, **rest):
    return _weights(share, "int8", 2**-5, *options, calibrates=True, rounds=True, **rest)


def _on_chain(share, precision, noise):
    traits = replace(ON_CHAIN, jumps=False, special_values=False)
    return _reduced(share, precision, noise, target="solana", traits=traits, batch=10)


_GPU = {"target": "cuda", "batch": 25, "needs_gpu": True}

CONFIGURATIONS = {
    "host": _quick(8),
    "threads": _quick(4, threads=3),
    "bounded": _quick(4, threads=2, bounds=True),
    "size": _quick(4, "--optimize", "size", traits=DIRECT),
    "sse2": _quick(4, isa="sse2", threads=2),
    "avx2x2": _quick(4, isa="avx2x2", threads=5),
    "scalar": _quick(3, isa="scalar"),
    "sanitized": Configuration(2, SANITIZED, threads=2),
    "opsets": Configuration(8, QUICK, traits=Traits(opsets=tuple(range(9, 26)))),
    "tuned": Configuration(3, SANITIZED, threads=3, traits=MIDDLING, tunes=True, batch=25),
    "f16": _weights(2, "f16", 2**-10, *QUICK),
    "int8": _weights(2, "int8", 2**-7, *QUICK, threads=2),
    "int4": _weights(2, "int4", 2**-4, *QUICK),
    "calibrated": _calibrated(2, *QUICK, threads=3),
    # The rest of the CPUs' are optimised, by zig unless they say otherwise.
    "zig": Configuration(6, threads=2),
    "gcc": Configuration(3, ("--cc", "gcc"), threads=3),
    "clang": Configuration(2, ("--cc", "clang"), isa="avx2x2"),
    "x86_64": Configuration(0.5, target="linux-x86_64", batch=25),
    "large": Configuration(2, threads=3, traits=LARGE, batch=20),
    "large-tuned": Configuration(1, threads=2, traits=LARGE, bounds=True, tunes=True, batch=10),
    "zig-f16": _weights(0.3, "f16", 2**-10),
    "zig-int8": _weights(0.3, "int8", 2**-7, threads=2),
    "zig-int4": _weights(0.3, "int4", 2**-4),
    "zig-calibrated": _calibrated(0.3, threads=2),
    "pi3": Configuration(2, target="pi3", traits=EMULATED),
    "pi5": Configuration(2, target="pi5", threads=4, traits=EMULATED),
    "pi3-32": Configuration(2, target="pi3-32", threads=2, traits=ARMV7),
    "pi-zero": Configuration(1.5, target="pi-zero", traits=replace(EMULATED, winograd=False)),
    "aarch64": Configuration(0.5, target="linux-aarch64", traits=EMULATED, batch=25),
    "armv7": Configuration(0.5, target="linux-armv7", traits=ARMV7, batch=25),
    "riscv64": Configuration(1.5, target="linux-riscv64", threads=2, traits=EMULATED),
    "pi4-tuned": Configuration(1, target="pi4", threads=3, traits=MIDDLING, tunes=True, batch=25),
    "pi2-tuned": Configuration(0.5, target="pi2", threads=2, traits=MIDDLING, tunes=True, batch=25),
    "pi3-int4": _weights(0.5, "int4", 2**-4, target="pi3"),
    "pi5-calibrated": _calibrated(0.5, target="pi5"),
    "pi3-32-calibrated": _calibrated(0.5, target="pi3-32"),
    "wasm": Configuration(2, target="wasm"),
    "wasm-int8": _weights(0.5, "int8", 2**-7, target="wasm"),
    "cortex-m4": Configuration(1.5, target="cortex-m4", traits=ON_BOARD, bounds=True, batch=25),
    "cortex-m7-calibrated": _calibrated(0.5, target="cortex-m7", batch=10),
    "cuda": Configuration(4, ON_CUDA, "cuda", traits=replace(DIRECT, most_elements=4000)),
    "cuda-f16": _reduced(
        1.5,
        "f16",
        2**-9,
        *ON_CUDA,
        target="cuda",
        traits=replace(SMOOTH, most_elements=4000),
        rounds=True,
    ),
    "gpu": Configuration(3, traits=DIRECT, **_GPU),
    "gpu-bounded": Configuration(1, traits=DIRECT, bounds=True, **_GPU),
    "gpu-large": Configuration(1, traits=LARGE, **_GPU),
    "gpu-f16": _reduced(2, "f16", 2**-9, traits=replace(SMOOTH, heavy=True), rounds=True, **_GPU),
    "solana-f32": Configuration(2, ("--precision", "f32"), "solana", traits=ON_CHAIN, batch=20),
    "solana-int8": _on_chain(1, "int8", 2**-5),
    "solana-int12": _on_chain(1.5, "int12", 2**-9),
    "solana-int16": _on_chain(1, "int16", 2**-13),
}
