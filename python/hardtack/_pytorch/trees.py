"""Names for the tensors in a module's arguments and results, however they are nested."""

import copy
import dataclasses
import inspect
import re
from collections.abc import Callable, Container, Iterator, Mapping
from typing import Any

from .._runtime.errors import UsageError

Visitor = Callable[[str, Any], Any]


def bind(forward: Callable[..., Any], example: Any) -> inspect.BoundArguments:
    """A tuple is the arguments, a dict is the keywords, and anything else is the only argument."""
    signature = inspect.signature(forward)
    try:
        if isinstance(example, Mapping):
            return signature.bind(**example)
        return signature.bind(*example if isinstance(example, tuple | list) else (example,))
    except TypeError as error:
        required = [p for p in signature.parameters.values() if p.default is p.empty]
        if len(required) == 1 and required[0].name not in _keys(example):
            return signature.bind(example)
        raise UsageError(
            f"example_inputs does not suit forward({', '.join(signature.parameters)}): {error}",
            "give a tensor, a tuple of the arguments, or a dict of them by name",
        ) from None


def map_arguments(bound: inspect.BoundArguments, visit: Visitor) -> inspect.BoundArguments:
    """A copy in which each leaf is what `visit` makes of its name and of it."""
    names: set[str] = set()

    def visit_once(path: str, leaf: Any) -> Any:
        name = _free_name(path, names)
        names.add(name)
        return visit(name, leaf)

    arguments = {}
    for name, value in bound.arguments.items():
        is_keywords = bound.signature.parameters[name].kind is inspect.Parameter.VAR_KEYWORD
        arguments[name] = _map(value, "" if is_keywords else name, visit_once)
    return inspect.BoundArguments(bound.signature, arguments)


def name_results(result: Any, inputs: Container[str]) -> dict[str, Any]:
    """The leaves of what forward() returned, but for None, under names that no input has."""
    leaves: dict[str, Any] = {}
    has_fields = all(not key.isdecimal() for key, _ in children_of(result) or [("0", None)])
    for path, leaf in _leaves(result, "" if has_fields else "output"):
        if leaf is not None:
            name = _free_name(path, ())
            name = f"{name}_out" if name in inputs else name
            leaves[_free_name(name, leaves, inputs)] = leaf
    return leaves


def _keys(example: Any) -> Container[str]:
    return example if isinstance(example, Mapping) else ()


def _free_name(path: str, *taken: Container[str]) -> str:
    name = re.sub(r"\W", "_", path)
    while not name or any(name in names for names in taken):
        name += "_"
    return name


def children_of(tree: Any) -> list[tuple[str, Any]] | None:
    if isinstance(tree, Mapping):
        return [(str(key), value) for key, value in tree.items()]
    if dataclasses.is_dataclass(tree) and not isinstance(tree, type):
        return [(field.name, getattr(tree, field.name)) for field in dataclasses.fields(tree)]
    if isinstance(tree, tuple | list):
        keys = getattr(tree, "_fields", None) or getattr(tree, "__match_args__", None)
        return list(zip(map(str, keys or range(len(tree))), tree, strict=True))
    return None


def _joined(path: str, key: str) -> str:
    return f"{path}_{key}" if path else key


def _leaves(tree: Any, path: str) -> Iterator[tuple[str, Any]]:
    children = children_of(tree)
    if children is None:
        yield path, tree
    for key, child in children or ():
        yield from _leaves(child, _joined(path, key))


def _map(tree: Any, path: str, visit: Visitor) -> Any:
    children = children_of(tree)
    if children is None:
        return visit(path, tree)
    values = [_map(child, _joined(path, key), visit) for key, child in children]
    if isinstance(tree, Mapping):
        return dict(zip(tree, values, strict=True))
    if isinstance(tree, tuple | list):
        return type(tree)(*values) if hasattr(tree, "_fields") else type(tree)(values)
    changed = copy.copy(tree)
    for (key, _), value in zip(children, values, strict=True):
        object.__setattr__(changed, key, value)
    return changed
