"""Spells a graph in another opset, by what ONNX's schemas say has changed."""

from onnx import defs, helper, numpy_helper, shape_inference

# Of the operands that once were attributes, those that had another name then.
OLD_NAMES = {"K": "k", "constant_value": "value"}
# Lists that change nothing if they are all 1.
FACTORS = ("dilations", "steps")
# The opset that first had this value of an attribute. The schemas have it only in prose.
FIRST_WITH = {
    ("Pad", b"wrap"): 19,
    ("ScatterElements", b"max"): 18,
    ("ScatterElements", b"min"): 18,
}


class _Inexpressible(Exception):
    pass


def _is_idle(name, value, schema):
    """Whether an older operator does the same without it."""
    if name in FACTORS:
        return set(value) == {1}
    default = schema.attributes[name].default_value if name in schema.attributes else None
    if default and default.type:
        return value == helper.get_attribute_value(default)
    return name == "num_outputs"


def _respell_node(node, constants, source, opset):
    if not defs.has(node.op_type, opset):
        raise _Inexpressible
    new, old = (defs.get_schema(node.op_type, version) for version in (source, opset))
    settings = {each.name: helper.get_attribute_value(each) for each in node.attribute}
    for formal, name in list(zip(new.inputs, node.input, strict=False))[old.max_input :]:
        if name in constants:
            value = numpy_helper.to_array(constants[name])
            value = value.item() if formal.name == "K" else value.tolist()
            settings[OLD_NAMES.get(formal.name, formal.name)] = value
        elif name:
            raise _Inexpressible
    del node.input[old.max_input :]
    if old.deprecated or not all(node.input[: old.min_input]):
        raise _Inexpressible
    node.ClearField("attribute")
    for name, value in settings.items():
        if isinstance(value, bytes) and FIRST_WITH.get((node.op_type, value), 0) > opset:
            raise _Inexpressible
        if name in old.attributes:
            node.attribute.append(helper.make_attribute(name, value))
        elif not _is_idle(name, value, new):
            raise _Inexpressible


def _respell_graph(graph, constants, source, opset):
    for node in graph.node:
        for attribute in node.attribute:
            if attribute.HasField("g"):
                _respell_graph(attribute.g, constants, source, opset)
        if not node.domain:
            _respell_node(node, constants, source, opset)


def respell(model, opset):
    """Changes the model, and says whether it is still valid. Its meaning may change a little."""
    constants = {tensor.name: tensor for tensor in model.graph.initializer}
    source, model.opset_import[0].version = model.opset_import[0].version, opset
    try:
        _respell_graph(model.graph, constants, source, opset)
        shape_inference.infer_shapes(model, check_type=True, strict_mode=True)
    except (_Inexpressible, shape_inference.InferenceError):
        return False
    return True
