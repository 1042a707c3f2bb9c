"""Which model to load, and on how many threads. Paddle's other settings are accepted or refused."""

from __future__ import annotations

import enum
import os
from collections.abc import Callable
from typing import Any

from ..errors import UsageError


class PrecisionType(enum.Enum):
    Float32 = 0
    Int8 = 1
    Half = 2
    Bfloat16 = 3


class PlaceType(enum.Enum):
    UNK = -1
    CPU = 0
    GPU = 1
    XPU = 2
    CUSTOM = 4


# These choose among Paddle's ways to the same result, or trade its precision for speed.
_WITHOUT_EFFECT = """
    delete_pass disable_glog_info disable_gpu disable_mkldnn disable_mkldnn_fc_passes disable_onednn
    disable_onednn_fc_passes disable_onnxruntime enable_cinn enable_memory_optim enable_mkldnn
    enable_mkldnn_bfloat16 enable_mkldnn_int8 enable_new_executor enable_new_ir enable_onednn
    enable_onednn_bfloat16 enable_onednn_int8 enable_onnxruntime enable_openvino_engine
    enable_ort_optimization enable_profile set_bfloat16_op set_mkldnn_cache_capacity set_mkldnn_op
    set_onednn_cache_capacity set_onednn_op set_optim_cache_dir set_optimization_level
    switch_ir_debug switch_ir_optim switch_specify_input_names switch_use_feed_fetch_ops
"""
_NEVER_SO = """
    mkldnn_enabled onednn_enabled onnxruntime_enabled tensorrt_engine_enabled use_gpu use_xpu
"""
_OTHER_DEVICES = """
    enable_custom_device enable_ipu enable_tensorrt_engine enable_use_gpu enable_xpu
"""


class Config:
    """Config(graph file, weights file), Config(folder, prefix), Config(folder) or a copy."""

    Precision = PrecisionType

    def __init__(self, *model: Any) -> None:
        self._folder = self._graph = self._weights = ""
        self._buffers: tuple[bytes, bytes] | None = None
        self._threads = 1
        if len(model) == 1 and isinstance(model[0], Config):
            vars(self).update(vars(model[0]))
        elif model:
            self.set_model(*model)

    def set_model(
        self, first: str | os.PathLike[str], second: str | os.PathLike[str] | None = None
    ) -> None:
        self._folder = self._graph = self._weights = ""
        self._buffers = None
        if second is None:
            self._folder = os.fspath(first)
        elif os.path.isdir(first):
            prefix = os.path.join(first, second)
            self._graph = prefix + (".json" if os.path.exists(prefix + ".json") else ".pdmodel")
            self._weights = prefix + ".pdiparams"
        else:
            self._graph, self._weights = os.fspath(first), os.fspath(second)

    def set_prog_file(self, path: str | os.PathLike[str]) -> None:
        self._graph = os.fspath(path)

    def set_params_file(self, path: str | os.PathLike[str]) -> None:
        self._weights = os.fspath(path)

    def set_model_buffer(
        self, graph: bytes, graph_size: int, weights: bytes, weights_size: int
    ) -> None:
        self._buffers = bytes(graph[:graph_size]), bytes(weights[:weights_size])

    def model_dir(self) -> str:
        return self._folder

    def prog_file(self) -> str:
        return self._graph

    def params_file(self) -> str:
        return self._weights

    def model_from_memory(self) -> bool:
        return self._buffers is not None

    def set_cpu_math_library_num_threads(self, threads: int) -> None:
        self._threads = threads

    def cpu_math_library_num_threads(self) -> int:
        return self._threads


def _refusal(name: str) -> Callable[..., None]:
    def refuse(*_: object, **__: object) -> None:
        raise UsageError(
            f"{name}: this paddlepaddle was made by hardtack, and runs only on the CPU",
            "have the application use the CPU",
        )

    return refuse


for _name in _WITHOUT_EFFECT.split():
    setattr(Config, _name, lambda *_, **__: None)
for _name in _NEVER_SO.split():
    setattr(Config, _name, lambda _: False)
for _name in _OTHER_DEVICES.split():
    setattr(Config, _name, _refusal(_name))
