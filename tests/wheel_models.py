"""A wheel of several small models, and a program that checks it in any Python."""

import tiny_models

ODD_INPUT = 'a.b"""\\x80\n\u202e\u00e9{0}\\'

ECHO = """(float[1, 2] memory, float[1, 2] self) => (float[1, 2] heard, float[1, 2] next) {
    heard = Add(self, memory)
    next = Add(heard, heard)
}"""
LOOKUP = """(int64[k] x, seq(float[n]) parts) => (float[k] y, seq(float[n]) same) {
    y = Gather(weights, x)
    same = Identity(parts)
}"""

CHECK = f"""
import numpy as np
import several

x = np.arange(4 * 30000, dtype=np.float32).reshape(-1, 4) % 7 - 3
expected = np.maximum(x @ np.array({tiny_models.WEIGHTS.tolist()}), 0)
assert np.array_equal(several.layer.run(x=x)["y"], expected)
assert np.array_equal(several.layer.load(threads=3)(x)["y"], expected)

step = several.echo.stream()
assert [step(self=[[1, 2]])["heard"].tolist() for _ in range(2)] == [[[1, 2]], [[3, 6]]]

lookup, name = several.m_lambda, {ODD_INPUT!a}
assert [port.name for port in lookup.inputs] == [name, "parts"]
outputs = lookup.run({{name: [2, 0], "parts": [x[0], x[1, :1]]}})
assert outputs["y"].tolist() == [-0.5, -1]
assert [part.tolist() for part in outputs["same"]] == [[-3, -2, -1, 0], [1]]
try:
    lookup.run([4], [])
except several.HardtackError as error:
    print("refused:", type(error).__name__)
"""
CHECKED = "refused: DataError\n"


def build_several(hardtack, folder, *targets):
    """The wheel for each target."""
    lookup = tiny_models.save(folder / "lambda.onnx", LOOKUP, weights=tiny_models.WEIGHTS.flat[:4])
    echo = tiny_models.save(folder / "echo.onnx", ECHO)
    models = [tiny_models.layer(folder), echo, tiny_models.rename_input(lookup, ODD_INPUT)]
    options = ["--name", "several", "--state", "echo:next=memory", "-t", ",".join(targets)]
    hardtack("build", *models, *options, "--emit", "wheel", "-o", folder)
    return {target: only_wheel(folder / target) for target in targets}


def only_wheel(folder):
    [wheel] = folder.glob("*.whl")
    return wheel
