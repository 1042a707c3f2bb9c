"""How a module is called and what it returns, as data that JSON can hold.

A tree is {"tensor": the name of a port}, {"constant": its repr}, None for a result that is left
out, or {"kind": ..., "children": [[key, tree], ...]} for a container.
"""

import dataclasses
import inspect
import pkgutil
import re
from collections import namedtuple
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import torch

from .._runtime.errors import InputError, quoted
from .eager import Eager
from .trees import children_of, map_arguments, name_results

Tree = Any
Description = dict[str, Any]

_Parameter = inspect.Parameter
_NOTHING_MORE: dict[Any, Any] = {_Parameter.VAR_POSITIONAL: (), _Parameter.VAR_KEYWORD: {}}

_classes: dict[str, type] = {}
"""Those of the results that this process has seen, some of which no import would find."""


class _Input(str):
    """Stands in an argument for the tensor of this name."""


def _spelling(constant: Any) -> str:
    return re.sub(r" at 0x[0-9a-f]+", "", repr(constant))


def _argument_tree(value: Any) -> Tree:
    if isinstance(value, _Input):
        return {"tensor": str(value)}
    children = children_of(value)
    if children is None:
        return {"constant": _spelling(value)}
    return {"children": [[key, _argument_tree(child)] for key, child in children]}


def _kind_of(container: Any) -> str:
    if dataclasses.is_dataclass(container):
        return "output" if isinstance(container, Mapping) else "dataclass"
    if isinstance(container, Mapping):
        return "dict"
    if hasattr(container, "_fields"):
        return "namedtuple"
    if hasattr(container, "n_fields"):
        return "structseq"
    return "list" if isinstance(container, list) else "tuple"


def _result_tree(value: Any, names: Iterator[str], outputs: Mapping[str, Any]) -> Tree:
    children = children_of(value)
    if children is None:
        name = None if value is None else next(names)
        return {"tensor": name} if name in outputs else None
    kind = _kind_of(value)
    keys: list[Any] = [key for key, _ in children]
    if kind == "dict":
        keys = [key if isinstance(key, int) else str(key) for key in value]
    trees = [_result_tree(child, names, outputs) for _, child in children]
    tree = {"kind": kind, "children": [list(pair) for pair in zip(keys, trees, strict=True)]}
    if kind not in ("dict", "list", "tuple"):
        tree["class"] = name = f"{type(value).__module__}:{type(value).__qualname__}"
        _classes[name] = type(value)
    return tree


def describe_call(eager: Eager) -> Description:
    named = map_arguments(
        eager.arguments, lambda name, leaf: _Input(name) if name in eager.examples else leaf
    )
    parameters = []
    for name, parameter in named.signature.parameters.items():
        default = _NOTHING_MORE.get(parameter.kind, parameter.default)
        tree = _argument_tree(named.arguments.get(name, default))
        is_optional = default is not _Parameter.empty and tree == _argument_tree(default)
        parameters.append(
            {"name": name, "kind": parameter.kind.name, "tree": tree, "is_optional": is_optional}
        )
    outputs = eager.run(eager.examples)
    with eager.borrowed():
        result = eager.forward({name: x.clone() for name, x in eager.examples.items()})
    names = iter(name_results(result, eager.examples))
    return {
        "parameters": parameters,
        "result": _result_tree(result, names, outputs),
        "is_random": eager.is_random,
    }


def _find_class(name: str) -> Any:
    if name not in _classes:
        try:
            _classes[name] = pkgutil.resolve_name(name)
        except (AttributeError, ImportError, ValueError):
            return None
    return _classes[name]


def _fill(dataclass: type, keys: list[str], values: list[Any]) -> Any:
    """Without __post_init__, whose work is in the values already."""
    made: Any = object.__new__(dataclass)
    for key, value in zip(keys, values, strict=True):
        object.__setattr__(made, key, value)
    return made


def _maker(tree: Tree) -> Callable[[list[Any]], Any]:
    """Where a class is not to be found, something with the same fields stands in."""
    kind, keys = tree["kind"], [key for key, _ in tree["children"]]
    found: Any = _find_class(tree["class"]) if "class" in tree else None
    if kind in ("list", "tuple"):
        return list if kind == "list" else tuple
    if kind == "dict" or (kind == "output" and found is None):
        return lambda values: dict(zip(keys, values, strict=True))
    if kind == "output":
        return lambda values: found(**dict(zip(keys, values, strict=True)))
    if found is None or kind == "namedtuple":
        fields: Any = found or namedtuple("Result", keys, rename=True)
        return lambda values: fields(*values)
    return found if kind == "structseq" else lambda values: _fill(found, keys, values)


def _builder(tree: Tree) -> Callable[[Mapping[str, Any]], Any]:
    if tree is None:
        return lambda outputs: None
    if "tensor" in tree:
        return lambda outputs: outputs[tree["tensor"]]
    make, parts = _maker(tree), [_builder(child) for _, child in tree["children"]]
    return lambda outputs: make([part(outputs) for part in parts])


def _match(tree: Tree, value: Any, path: str, inputs: dict[str, Any]) -> None:
    if "tensor" in tree:
        inputs[tree["tensor"]] = value
        return
    hint = "call it as example_inputs did, or compile it again"
    if "constant" in tree:
        if torch.is_tensor(value) or _spelling(value) != tree["constant"]:
            raise InputError(f"{path} is a constant, compiled as {tree['constant']}", hint)
        return
    children = dict(children_of(value) or ())
    keys = [key for key, _ in tree["children"]]
    if children_of(value) is None or children.keys() != set(keys):
        raise InputError(f"{path} must hold {quoted(keys) or 'nothing'}", hint)
    for key, child in tree["children"]:
        _match(child, children[key], f"{path}[{key}]", inputs)


class Calling:
    """Turns the arguments of forward() into named inputs, and named outputs into its result."""

    def __init__(self, description: Description) -> None:
        self._parameters = description["parameters"]
        self._signature = inspect.Signature(
            [_Parameter(p["name"], getattr(_Parameter, p["kind"])) for p in self._parameters]
        )
        self.result = _builder(description["result"])
        self.is_random: bool = description["is_random"]

    def inputs(self, positional: tuple[Any, ...], named: dict[str, Any]) -> dict[str, Any]:
        given = self._signature.bind_partial(*positional, **named).arguments
        inputs: dict[str, Any] = {}
        for parameter in self._parameters:
            name = parameter["name"]
            if name in given:
                _match(parameter["tree"], given[name], name, inputs)
            elif not parameter["is_optional"]:
                hint = "give each argument that example_inputs had"
                raise InputError(f"missing argument {quoted([name])}", hint)
        return inputs
