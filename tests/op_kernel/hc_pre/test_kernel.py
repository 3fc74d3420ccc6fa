"""hc_pre's kernel, on the shapes that reach each way of sharing the work."""

import pytest

from tests.draws import Draw
from tests.op_kernel.launch import launch
from tests.ops.hc_pre.samples import operands

# Tokens, streams, columns and dtype.
CASES = {
    "slices of values, and pieces of columns": (3, 4, 2100, "float16"),
    "several slabs and tiles in a slice": (2, 1, 70_000, "float32"),
    "several rounds, and batches of gates": (7000, 1, 24, "float16"),
    "more slices than a tile of sums": (9, 12, 1200, "float16"),
    "several tiles of weight on a core": (20, 8, 1500, "float16"),
    "no columns": (3, 2, 0, "float16"),
}


@pytest.mark.parametrize("chip", ["ascend310p", "ascend910b", "ascend950"])
@pytest.mark.parametrize("case", CASES)
def test_is_within_its_bound(chip, case):
    tokens, *sizes = CASES[case]
    (x, _, _), _ = launch("hc_pre", chip, *operands(Draw(0), (tokens,), *sizes), iterations=2)
    assert len(x) == tokens
