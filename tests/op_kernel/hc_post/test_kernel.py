"""hc_post's kernel on the shapes that reach each Mixer and each way of tiling."""

import numpy as np
import pytest

from ms_ops import reference
from ms_ops._core import chips
from ms_ops.sim import _operators
from tests.op_kernel.keys import keys_of

KEYS = keys_of("hc_post")

# Tokens for each core, more tokens, streams, columns, and the tiling key on chips without registers.
CASES = {
    "one value": (0, 1, 1, 1, "LONG_ROWS"),
    "tokens under a block": (20, 5, 3, 1, "SHORT_ROWS"),
    "most repeats": (600, 1, 1, 5, "SHORT_ROWS"),
    "widest gate stride": (12, 1, 15, 7, "SHORT_ROWS"),
    "too many gates for a stride": (20, 1, 16, 7, "SHORT_ROWS"),
    "fewer tokens than streams": (2, 1, 16, 250, "SHORT_ROWS"),
    "a ragged last repeat": (20, 1, 4, 100, "SHORT_ROWS"),
    "short rows that fill UB": (24, 1, 4, 192, "SHORT_ROWS"),
    "several long rows to a tile": (25, 1, 4, 257, "LONG_ROWS"),
    "columns over the cores": (0, 3, 4, 4099, "LONG_ROWS"),
    "pieces that fill UB": (1, 1, 4, 7168, "LONG_ROWS"),
    "ragged pieces": (1, 1, 7, 3501, "LONG_ROWS"),
    "a stream at a time": (2, 0, 16, 1501, "MANY_STREAMS"),
    "a ragged last store": (1, 0, 13, 4099, "MANY_STREAMS"),
}


@pytest.mark.parametrize("chip", ["ascend310p", "ascend910b", "ascend950"])
@pytest.mark.parametrize(("value_type", "gate_type"), [("float16", "float32"), ("float32", "float16")])
@pytest.mark.parametrize("case", CASES)
def test_equals_the_reference(chip, value_type, gate_type, case):
    tokens_each, more, n, columns, key = CASES[case]
    tokens = tokens_each * chips.find(chip).cores + more
    random = np.random.default_rng(0)
    # Small whole numbers make every sum exact, in any order.
    x, residual = (
        random.integers(-99, 100, shape).astype(value_type)
        for shape in [(tokens, columns), (tokens, n, columns)]
    )
    post, comb = (random.integers(-9, 10, shape).astype(gate_type) for shape in [(tokens, n), (tokens, n, n)])

    (y,), launch = _operators.run("MsOpsHcPost", chip, [x, residual, post, comb])

    np.testing.assert_array_equal(y, reference.hc_post(x, residual, post, comb))
    assert launch.tiling_key == KEYS["REGISTERS" if chip == "ascend950" else key]


def test_every_way_of_mixing_adds_in_one_order():
    """Columns are independent, so a slice of them, which is tiled another way, gives the same bits."""
    chip, tokens, n = "ascend910b", 48, 16
    random = np.random.default_rng(0)
    shapes = [(tokens, 1024), (tokens, n, 1024), (tokens, n), (tokens, n, n)]
    x, residual, *gates = (random.standard_normal(shape, np.float32) for shape in shapes)
    gates = [one.astype(np.float16) for one in gates]
    results = {}
    for width in (1024, 512, 64):
        values = [np.ascontiguousarray(one[..., :width]) for one in (x, residual)]
        (y,), launch = _operators.run("MsOpsHcPost", chip, [*values, *gates])
        results[launch.tiling_key] = y[..., :64]
    assert len(results) == 3
    for y in results.values():
        np.testing.assert_array_equal(y, results[KEYS["LONG_ROWS"]])


@pytest.mark.parametrize("chip", ["ascend310p", "ascend910b", "ascend950"])
def test_a_few_tokens_still_use_most_cores(chip):
    shapes = [(4, 4096), (4, 4, 4096), (4, 4), (4, 4, 4)]
    tiling = _operators.tile("MsOpsHcPost", chip, [_operators.Spec("float16", shape) for shape in shapes])
    assert tiling.block_dim > chips.find(chip).cores / 2
