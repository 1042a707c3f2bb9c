"""The ways in which graphs are compiled and run."""

from dataclasses import dataclass, field, replace

from random_graphs.draft import Traits
from standin import NVCC

# Without optimisation a graph compiles several times faster. The pool would keep small jobs whole.
CLANG = "clang -O0 -DHARDTACK_SHARE_EVERY_JOB"
QUICK = ("--cc", CLANG)
SANITIZED = ("--cc", f"{CLANG} -fsanitize=address,undefined -fno-sanitize-recover=all")
ON_CUDA = ("--cc", str(NVCC))

BOUNDED = Traits(sized_by_data=False)
# A build measures a precision on made-up inputs, which must not choose sizes.
SMOOTH = Traits(jumps=False, sized_by_data=False, most_elements=10_000)
SMALL = Traits(most_elements=4000)
ON_CHAIN = Traits(dynamic=False, sized_by_data=False, most_elements=400)


@dataclass(frozen=True)
class Configuration:
    share: float  # Of the graphs of a hunt.
    options: tuple = ()
    target: str = "host"
    isa: str | None = None
    threads: int = 1
    traits: Traits = field(default_factory=Traits)
    batch: int = 100  # Graphs in one build.
    bounds: bool = False  # Tells the compiler the range of each dynamic size.
    # For a reduced precision: the error of its arithmetic, as a share of a tensor's largest value.
    noise: float = 0.0
    calibrates: bool = False
    # Activations are rounded, so a tie may part the compiled code from the evaluator.
    rounds: bool = False
    # Only `verify` evaluates the graph in Solana's integers, so it makes that comparison.
    verifies: bool = False
    needs_gpu: bool = False


def _reduced(share, precision, noise, *options, traits=SMOOTH, **rest):
    options = ("--precision", precision, *options)
    return Configuration(share, options, traits=traits, noise=noise, bounds=True, **rest)


_ALL_LAYERS = ("--max-error", "1000", *QUICK)
_ON_CHAIN = {
    "target": "solana",
    "traits": replace(ON_CHAIN, jumps=False),
    "batch": 10,
    "verifies": True,
}

CONFIGURATIONS = {
    "host": Configuration(22, QUICK),
    "threads": Configuration(10, QUICK, threads=3),
    "bounded": Configuration(9, QUICK, threads=2, bounds=True),
    "size": Configuration(6, (*QUICK, "--optimize", "size")),
    "sse2": Configuration(10, QUICK, isa="sse2", threads=2),
    "avx2x2": Configuration(10, QUICK, isa="avx2x2", threads=5),
    "scalar": Configuration(8, QUICK, isa="scalar"),
    "sanitized": Configuration(3, SANITIZED, threads=2),
    "zig": Configuration(2, threads=2, batch=50),
    "gcc": Configuration(1, ("--cc", "gcc"), batch=50),
    "f16": _reduced(2, "f16", 2**-10, *_ALL_LAYERS),
    "int8": _reduced(2, "int8", 2**-7, *_ALL_LAYERS),
    "int4": _reduced(1, "int4", 2**-4, *_ALL_LAYERS),
    "calibrated": _reduced(1, "int8", 2**-5, *_ALL_LAYERS, calibrates=True, rounds=True),
    "pi3": Configuration(1, target="pi3", traits=SMALL, batch=50),
    "pi5": Configuration(1, target="pi5", threads=4, traits=SMALL, batch=50),
    "pi3-32": Configuration(1, target="pi3-32", traits=SMALL, batch=50),
    "pi-zero": Configuration(0.5, target="pi-zero", traits=SMALL, batch=50),
    "riscv64": Configuration(0.5, target="linux-riscv64", threads=2, traits=SMALL, batch=50),
    "wasm": Configuration(1, target="wasm", batch=50),
    "cortex-m4": Configuration(
        0.5, target="cortex-m4", traits=replace(BOUNDED, most_elements=1000), bounds=True, batch=25
    ),
    "cuda": Configuration(3, ON_CUDA, "cuda", traits=SMALL, batch=50),
    "cuda-f16": _reduced(
        1,
        "f16",
        2**-9,
        *ON_CUDA,
        target="cuda",
        traits=replace(SMOOTH, most_elements=4000),
        rounds=True,
    ),
    "gpu": Configuration(3, target="cuda", batch=25, needs_gpu=True),
    "gpu-bounded": Configuration(1, target="cuda", batch=25, bounds=True, needs_gpu=True),
    "gpu-f16": _reduced(2, "f16", 2**-9, target="cuda", batch=25, rounds=True, needs_gpu=True),
    "solana-f32": Configuration(0.5, ("--precision", "f32"), "solana", traits=ON_CHAIN, batch=10),
    "solana-int8": _reduced(0.3, "int8", 2**-5, **_ON_CHAIN),
    "solana-int12": _reduced(0.5, "int12", 2**-9, **_ON_CHAIN),
    "solana-int16": _reduced(0.3, "int16", 2**-13, **_ON_CHAIN),
}
