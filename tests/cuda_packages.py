"""Models and callers for the tests of CUDA's packages."""

import subprocess
from pathlib import Path

import tiny_models

STAND_IN = Path(__file__).parent / "cuda" / "nvcc"
# Python cannot load a library that needs ASan.
UNSANITISED = {"CUDA_STANDIN_SANITIZE": "0"}

# It runs on Python 3.6, with NumPy or without, beside the package of finder().
LOADER_SESSION = """
import ctypes, finder

def fails(kind, words, *arguments, **keywords):
    try:
        model.run(*arguments, **keywords)
    except kind as error:
        assert words in str(error), error
    else:
        raise AssertionError("no error for " + words)

class OnDevice:
    def __init__(self, shape, values=(), **changes):
        self.pointer, self.host = ctypes.c_void_p(), (ctypes.c_float * 64)(*values)
        assert cuda.cudaMalloc(ctypes.byref(self.pointer), ctypes.c_size_t(256)) == 0
        assert cuda.cudaMemcpy(self.pointer, self.host, ctypes.c_size_t(256), 1) == 0
        data = (self.pointer.value, False)
        interface = {"version": 3, "shape": shape, "typestr": "<f4", "data": data}
        self.__cuda_array_interface__ = dict(interface, **changes)

    def read(self, count):
        assert cuda.cudaMemcpy(self.host, self.pointer, ctypes.c_size_t(256), 2) == 0
        return self.host[:count]

x, picked = [[0.0, 2.0], [-1.0, 0.0], [0.5, 4.0]], [[0.5, 4.0], [0.0, 2.0]]
outputs = finder.run(x=x, rows=[2, 0])
assert outputs["picked"].tolist() == picked, outputs
assert outputs["places"].tolist() == [[0, 1, 2, 2], [1, 0, 0, 1]], outputs
assert finder.run(x=[[0, 0]], rows=[0])["places"].tolist() == [[], []]
assert finder.run(x=[[1, 1]] * 3000, rows=[0])["places"].shape == (2, 6000)
assert finder.run(x=outputs["picked"], rows=[1])["picked"].tolist() == [[0.0, 2.0]]

model, cuda = finder.Model(), ctypes.CDLL("./libfinder.so")
assert model.inputs == [("x", "f4", (None, 2)), ("rows", "i8", (None,))]
there, result = OnDevice((3, 2), sum(x, []), strides=(8, 4)), OnDevice((2, 2))
assert model.run({"x": there, "rows": [2, 0]}, out={"picked": result})["picked"] is result
assert result.read(4) == sum(picked, [])

fails(ValueError, "inputs are", {"x": x})
fails(ValueError, "must have shape", {"x": [1.0], "rows": [0]})
fails(ValueError, "", {"x": [[1.0, 2.0, 3.0]], "rows": [0]})
fails(ValueError, "index", {"x": x, "rows": [3]})
fails(TypeError, "i8", {"x": x, "rows": [0.5]})
fails(TypeError, "f4", {"x": OnDevice((3, 2), typestr="<f2"), "rows": [0]})
fails(ValueError, "contiguous", {"x": OnDevice((3, 2), strides=(4, 12)), "rows": [0]})
fails(ValueError, "must have shape", {"x": x, "rows": [0]}, out={"picked": result})
fails(ValueError, "known before", {"x": x, "rows": [0]}, out={"places": result})
model.close()
fails(ValueError, "closed", {"x": x, "rows": [0]})
print(type(outputs["picked"]).__name__)
"""

# It prints what each of two models says of the GPU.
TWO_MODELS = """
#include <stdio.h>

#include "both.h"

int main(void) {
  hardtack_handle* handle = NULL;
  hardtack_result result = {sizeof result};
  int status = first_create(NULL, &handle, &result);
  printf("%d %s\\n", status, result.message);
  status = second_create(NULL, &handle, &result);
  printf("%d %s\\n", status, result.message);
}
"""


def finder(folder):
    """Picks rows of `x`, which can fail, and finds what is not zero, whose size depends on data."""
    text = """(float[n, 2] x, int64[k] rows) => (float[k, 2] picked, int64[2, m] places) {
        picked = Gather(x, rows)
        places = NonZero(x)
    }"""
    return tiny_models.save(folder / "finder.onnx", text)


def output(*command, status=0, **options):
    """What a command prints on both streams."""
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


def exports(library):
    return {line.split()[-1] for line in output("nm", "-D", "--defined-only", library).splitlines()}
