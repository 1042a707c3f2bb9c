"""SessionOptions and RunOptions. A setting is ignored only if it cannot change a result."""

from __future__ import annotations

import warnings
from enum import IntEnum
from typing import Any, NoReturn

from . import errors
from .environment import check_providers

# Each gives up some accuracy for speed, when it is anything but "0".
_INEXACT_ENTRIES = (
    "session.set_denormal_as_zero",
    "session.enable_quant_qdq_cleanup",
    "session.qdq_matmulnbits_accuracy_level",
    "optimization.enable_gelu_approximation",
    "optimization.enable_cast_chain_elimination",
    "mlas.enable_gemm_fastmath_arm64_bfloat16",
    "mlas.use_lut_gemm",
)
DATA_FOLDER_ENTRY = "session.model_external_initializers_file_folder_path"


class GraphOptimizationLevel(IntEnum):
    ORT_DISABLE_ALL = 0
    ORT_ENABLE_BASIC = 1
    ORT_ENABLE_EXTENDED = 2
    ORT_ENABLE_LAYOUT = 3
    ORT_ENABLE_ALL = 99


class ExecutionMode(IntEnum):
    ORT_SEQUENTIAL = 0
    ORT_PARALLEL = 1


class ExecutionOrder(IntEnum):
    DEFAULT = 0
    PRIORITY_BASED = 1
    MEMORY_EFFICIENT = 2


class _Settings:
    """Only what the class declares can be set, so that a misspelt setting is an error."""

    def __setattr__(self, name: str, value: object) -> None:
        if not name.startswith("_") and not hasattr(type(self), name):
            raise AttributeError(f"{type(self).__name__} has no setting '{name}'")
        super().__setattr__(name, value)


class SessionOptions(_Settings):
    intra_op_num_threads: int = 0  # 0 is one for each processor

    # A session refuses these unless they are off.
    enable_profiling: bool = False
    optimized_model_filepath: str = ""

    # These have no effect.
    enable_cpu_mem_arena: bool = True
    enable_mem_pattern: bool = True
    enable_mem_reuse: bool = True
    execution_mode: ExecutionMode = ExecutionMode.ORT_SEQUENTIAL
    execution_order: ExecutionOrder = ExecutionOrder.DEFAULT
    graph_optimization_level: GraphOptimizationLevel = GraphOptimizationLevel.ORT_ENABLE_ALL
    inter_op_num_threads: int = 0
    log_severity_level: int = -1
    log_verbosity_level: int = 0
    logid: str = ""
    profile_file_prefix: str = "onnxruntime_profile_"
    use_deterministic_compute: bool = False
    use_per_session_threads: bool = True

    def __init__(self) -> None:
        self._entries: dict[str, str] = {}
        self._dimensions: dict[str, int] = {}
        self._has_providers = False

    def add_session_config_entry(self, key: str, value: str) -> None:
        self._entries[key] = value

    def get_session_config_entry(self, key: str) -> str:
        return _entry(self._entries, key)

    def add_free_dimension_override_by_name(self, name: str, size: int) -> None:
        self._dimensions[name] = int(size)

    def add_provider(self, name: str, options: dict[str, str]) -> None:
        check_providers([name], [options])
        self._has_providers = True

    def has_providers(self) -> bool:
        return self._has_providers

    def add_free_dimension_override_by_denotation(self, denotation: str, size: int) -> NoReturn:
        refuse("fixing an axis by its denotation", "use add_free_dimension_override_by_name")

    def add_initializer(self, name: str, value: Any) -> NoReturn:
        _refuse_initializers()

    def add_external_initializers(self, names: Any, values: Any) -> NoReturn:
        _refuse_initializers()

    def add_external_initializers_from_files_in_memory(self, *files: Any) -> NoReturn:
        _refuse_initializers()

    def register_custom_ops_library(self, path: str) -> NoReturn:
        refuse("a library of custom operators", "define them as functions in the ONNX file")


class RunOptions(_Settings):
    terminate: bool = False  # stops later runs, but not one that has begun

    # These have no effect.
    log_severity_level: int = -1
    log_verbosity_level: int = 0
    logid: str = ""
    only_execute_path_to_fetches: bool = False

    def __init__(self) -> None:
        self._entries: dict[str, str] = {}

    def add_run_config_entry(self, key: str, value: str) -> None:
        self._entries[key] = value

    def get_run_config_entry(self, key: str) -> str:
        return _entry(self._entries, key)

    def add_active_adapter(self, adapter: Any) -> NoReturn:
        refuse("a LoRA adapter", "merge it into the weights in the ONNX file")


def check_session_options(options: SessionOptions) -> None:
    """Refuses, or warns of, what a compiled model cannot do."""
    if options.enable_profiling:
        refuse("enable_profiling", "use `hardtack bench MODEL --layers`")
    if options.optimized_model_filepath:
        refuse("optimized_model_filepath", "leave it unset: the model is optimised as it compiles")
    for key in _INEXACT_ENTRIES:
        if options._entries.get(key, "0") != "0":
            message = f"{key} has no effect: a model's arithmetic is fixed when it is compiled"
            warnings.warn(message, stacklevel=3)


def refuse(feature: str, hint: str) -> NoReturn:
    raise errors.NotImplemented(f"hardtack does not support {feature}", hint)


def _refuse_initializers() -> NoReturn:
    refuse("replacing a model's initializers", "put the new values in the ONNX file")


def _entry(entries: dict[str, str], key: str) -> str:
    if key not in entries:
        raise RuntimeError(f"the options have no entry '{key}'")
    return entries[key]
