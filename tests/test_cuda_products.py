"""Each loader of the CUDA products, on the stand-in. Every tile is in heavy/test_cuda_tiles.py."""

import numpy as np
import pytest

from cuda_products import Operands, check_on_stand_in, convolutions, loaders_in, matrices

pytestmark = pytest.mark.slow

ACCESSES = ("whole_pieces", "along_lines", "across_lines")


def test_matrices_of_floats(hardtack, tmp_path):
    source = check_on_stand_in(hardtack, matrices(Operands(np.float32)), tmp_path)
    assert loaders_in(source) == {("strided", "float", access) for access in ACCESSES}
    assert "ht_matvec<4" in source
    assert "decltype(finish), true>" in source, "no result is stored down its columns"


def test_convolutions_of_halves(hardtack, tmp_path):
    source = check_on_stand_in(hardtack, convolutions(Operands(np.float16)), tmp_path)
    assert {("window", "uint16_t", access) for access in ACCESSES} <= loaders_in(source)
    assert "float" not in {element for _, element, _ in loaders_in(source)}
    assert "plain_conv" not in source
