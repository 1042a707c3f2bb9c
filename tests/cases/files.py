"""The ways in which a file may spell a model."""

import numpy as np
import onnx
from onnx import AttributeProto, helper, numpy_helper

from cases.case import Case, along
from cases.expressions import floats, integers, op, weights

TYPES = (np.float32, np.float64, np.float16, np.bool_, np.int8, np.uint16, np.int32, np.uint64)


def reverse_nodes(model):
    model.graph.node.reverse()


def list_initializers_as_inputs(model):
    for tensor in model.graph.initializer:
        model.graph.input.append(
            helper.make_tensor_value_info(tensor.name, tensor.data_type, tensor.dims)
        )


def use_typed_fields(model):
    for tensor in model.graph.initializer:
        values = numpy_helper.to_array(tensor)
        tensor.CopyFrom(helper.make_tensor(tensor.name, tensor.data_type, values.shape, values))


def make_initializers_sparse(model):
    """The first is indexed by position, and the others by coordinates."""
    for number, tensor in enumerate(model.graph.initializer):
        dense = numpy_helper.to_array(tensor)
        indices = np.argwhere(dense) if number else np.flatnonzero(dense)
        values = numpy_helper.from_array(dense[dense != 0], tensor.name)
        model.graph.sparse_initializer.append(
            helper.make_sparse_tensor(values, numpy_helper.from_array(indices), dense.shape)
        )
    del model.graph.initializer[:]


def rename(names):
    def edit(model):
        for value in [*model.graph.input, *model.graph.output]:
            value.name = names.get(value.name, value.name)
        for node in model.graph.node:
            node.name = f'*/ "{node.output[0]}" \\\n#error ??/'
            node.input[:] = [names.get(name, name) for name in node.input]
            node.output[:] = [names.get(name, name) for name in node.output]

    return edit


def output_the_sources(model):
    del model.graph.node[:]
    del model.graph.output[:]
    model.graph.output.append(model.graph.input[0])
    model.graph.output.append(onnx.ValueInfoProto(name=model.graph.initializer[0].name))


def declare_a_wrong_output_shape(model):
    model.graph.output[0].CopyFrom(helper.make_tensor_value_info("y0", onnx.TensorProto.FLOAT, [1]))


def define_functions(model):
    """Leak(x; slope = 0.25), Twice(x; slope), which calls it twice, and Floor(x, optional low)."""

    def passing(node, name):
        node.attribute.add(name=name, ref_attr_name="slope", type=AttributeProto.FLOAT)
        return node

    def define(name, inputs, nodes, **attributes):
        model.functions.append(
            helper.make_function("local", name, inputs, ["y"], nodes, opsets, **attributes)
        )

    opsets = [*model.opset_import, helper.make_opsetid("local", 1)]
    model.opset_import.append(opsets[-1])
    leak = passing(helper.make_node("LeakyRelu", ["x"], ["y"]), "alpha")
    define("Leak", ["x"], [leak], attribute_protos=[helper.make_attribute("slope", 0.25)])
    first = passing(helper.make_node("Leak", ["x"], ["t"], domain="local"), "slope")
    second = helper.make_node("Leak", ["t"], ["y"], domain="local")
    define("Twice", ["x"], [first, second], attributes=["slope"])
    define("Floor", ["x", "low"], [helper.make_node("Clip", ["x", "low"], ["y"])])


CASES = [
    Case("nodes_in_any_order", [op.Add(x := op.Exp(floats(3)), op.Neg(x))], edit=reverse_nodes),
    Case(
        "initializers_listed_as_inputs",
        [op.Reshape(op.Add(floats(6), weights(6)), [2, 3])],
        edit=list_initializers_as_inputs,
    ),
    Case(
        "typed_fields",
        [np.array([0, 1, -2, 100]).astype(dtype) for dtype in TYPES],
        edit=use_typed_fields,
    ),
    Case(
        "sparse_initializers",
        [op.Add(floats(2, 3), np.float32([[0, 5, 0], [7, 0, n]])) for n in (0, 1)],
        edit=make_initializers_sparse,
    ),
    Case(
        "awkward_names",
        [op.Sub(floats(2), floats(2)), op.Sub(floats(2), floats(2))],
        edit=rename({"x0": "a.b", "x1": "a/b", "x2": "int", "x3": "é 0", "y0": "a_b", "y1": "*/"}),
    ),
    Case("outputs_that_are_sources", [floats(3), weights(2)], edit=output_the_sources),
    Case("unused_input", [op.Shape(integers("n"))], sizes=along("n", 0, 3)),
    Case(
        "output_shapes_are_hints",
        [op.Neg(floats("n"))],
        sizes=along("n", 4),
        edit=declare_a_wrong_output_shape,
    ),
    Case(
        "functions",
        [
            op.Leak(x := floats(9), domain="local"),
            op.Leak(x, slope=0.5, domain="local"),
            op.Twice(x, slope=3.0, domain="local"),
            op.Twice(x, domain="local"),
            op.Floor(x, 0.5, domain="local"),
            op.Floor(x, domain="local"),
        ],
        edit=define_functions,
    ),
]
