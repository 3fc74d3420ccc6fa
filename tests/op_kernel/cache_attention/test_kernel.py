"""cache_attention's kernel, on the shapes that reach each way of sharing the work, and with bad positions."""

import numpy as np
import pytest

from ms_ops import reference
from ms_ops._ops.cache_attention.cases import rotations
from tests.draws import Draw
from tests.op_kernel.launch import launch
from tests.ops.cache_attention.samples import operands

every_chip = pytest.mark.parametrize("chip", ["ascend310p", "ascend910b", "ascend950"])

# Batch, heads, ratio, tokens, max_length, head_dim, groups, dtype and codes.
CASES = {
    "slices of several tiles": (1, 3, 2, 1, 6000, 128, 1, "float16", "int8"),
    "several jobs on a core": (30, 4, 1, 2, 12, 32, 1, "float32", "int4"),
    "several merges on a core": (1, 7, 8, 1, 500, 64, 2, "float16", "int8"),
    "groups that share a block": (1, 1, 1, 9, 20, 72, 6, "float32", "int8"),
}


@every_chip
@pytest.mark.parametrize("case", CASES)
def test_is_within_its_bound(chip, case):
    *_, max_length, head_dim, _, _, codes = CASES[case]
    given = operands(Draw(0), *CASES[case])
    (y, *_), _ = launch("cache_attention", chip, *given, rotations(max_length, head_dim), src_dtype=codes)
    assert y.shape == given[0].shape


@every_chip
@pytest.mark.parametrize("bad", [-1, 300, 2**32 + 1])
def test_a_sequence_with_a_bad_position_is_left_alone_and_gives_nan(chip, bad):
    query, key, value, _, *cache = operands(Draw(1), 2, 1, 2, 2, 300, 32)
    positions, wanted = np.int64([[2, bad], [298, 299]]), [one.copy() for one in cache]
    good = reference.cache_attention(
        query[1:], key[1:], value[1:], positions[1], *(one[1:] for one in wanted)
    )
    (y, *_), _ = launch("cache_attention", chip, query, key, value, positions, *cache, checks=False)
    assert np.isnan(y[0]).all()
    np.testing.assert_allclose(y[1:], good, atol=1e-4)
    for got, expected in zip(cache, wanted, strict=True):
        np.testing.assert_array_equal(got, expected)
