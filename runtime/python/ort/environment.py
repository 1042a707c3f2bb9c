"""The functions of the onnxruntime module, and execution providers: the CPU is the only one."""

from __future__ import annotations

import itertools
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

CPU = "CPUExecutionProvider"
_LOG_SEVERITIES = range(5)

_first_seed = 0


def get_available_providers() -> list[str]:
    return [CPU]


def get_all_providers() -> list[str]:
    return [CPU]


def get_device() -> str:
    return "CPU"


def set_default_logger_severity(severity: int) -> None:
    """There is no log: what needs saying is an exception or a Python warning."""
    if severity not in _LOG_SEVERITIES:
        raise RuntimeError(f"a logger's severity is from 0 (verbose) to 4 (fatal), not {severity}")


def set_default_logger_verbosity(verbosity: int) -> None:
    """There is no log."""


def disable_telemetry_events() -> None:
    """There is no telemetry."""


def enable_telemetry_events() -> None:
    """There is no telemetry."""


def preload_dlls(
    cuda: bool = True, cudnn: bool = True, msvc: bool = True, directory: str | None = None
) -> None:
    """A compiled model needs no library."""


def set_seed(seed: int) -> None:
    """Of the random operators of sessions that are made from now on."""
    global _first_seed
    _first_seed = (seed % 2**31) << 32  # far apart, since each run takes the next


def seeds_of_runs() -> Iterator[int]:
    return itertools.count(_first_seed)


def check_device(device_type: str) -> None:
    if device_type.lower() != "cpu":
        raise RuntimeError(f"there is no device '{device_type}': models run on 'cpu'")


def check_providers(providers: Sequence[Any] | None, options: Sequence[Any] | None) -> None:
    """Warns of any but the CPU, as a build for the CPU does. Its options only tune memory."""
    if providers is None:
        return
    if not isinstance(providers, Sequence):
        raise ValueError("'providers' must be a sequence")
    entries = [providers] if isinstance(providers, str) else list(providers)
    if options is not None:
        if not isinstance(options, Sequence) or len(options) != len(entries):
            raise ValueError("'provider_options' must have a dict for each of 'providers'")
        entries = list(zip(entries, options))
    for name in [_provider_name(entry) for entry in entries]:
        if name != CPU:
            warnings.warn(f"provider '{name}' is not available, so {CPU} is used", stacklevel=3)


def _provider_name(entry: object) -> str:
    if isinstance(entry, str):
        return entry
    if isinstance(entry, tuple) and len(entry) == 2:
        name, options = entry
        if isinstance(name, str) and isinstance(options, dict):
            return name
    raise ValueError(f"a provider is a name, or a name and a dict of options, not {entry!r}")
