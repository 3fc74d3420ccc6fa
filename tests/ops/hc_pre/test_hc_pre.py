import numpy as np

from ms_ops import reference
from tests.draws import Draw
from tests.ops.hc_pre.samples import operands

# Tokens, streams and columns: slices of the values, pieces of the columns, and several batches of gates.
BOUNDARIES = [(1, 1, 1), (3, 4, 1100), (40, 2, 333), (700, 3, 5), (17, 16, 37), (1, 1, 100_000), (2, 3, 0)]


def test_is_within_its_bound_for_every_dtype_and_count_of_streams(backend):
    draw, dtypes = Draw(4), [row[0] for row in backend.rows("hc_pre")]
    for streams in range(1, 17):
        *leading, columns = draw.shape(1, 7, budget=200)
        given = operands(draw, leading, streams, columns, dtypes[streams % len(dtypes)])
        backend.check("hc_pre", *given, iterations=draw.pick([1, 2, 20]), floor=draw.pick([None, 0.0, 0.1]))
    for number, (tokens, streams, columns) in enumerate(BOUNDARIES):
        backend.check("hc_pre", *operands(draw, (tokens,), streams, columns, dtypes[number % len(dtypes)]))
    backend.assert_covered("hc_pre")


def test_zero_huge_and_non_finite_tokens_leave_the_others_alone(backend):
    residual, *rest = operands(Draw(5), (4,), 4, 40, "float16")
    residual[0], residual[1] = 0, residual[1] / np.abs(residual[1]).max() * 15000
    residual[2, 1, 1] = np.nan if backend.keeps_non_finite else 0
    _, post, _ = backend.check("hc_pre", residual, *rest)
    assert np.isnan(post).any(-1).tolist() == [False, False, backend.keeps_non_finite, False]


def test_tiny_and_large_weights_keep_their_accuracy(backend):
    residual, weight, gain, bias = operands(Draw(6), (5,), 4, 256, "float16")
    for factor in (1e-3, 1e3):
        backend.check("hc_pre", residual, weight * np.float32(factor), gain / np.float32(factor), bias)


def test_the_reference_follows_the_definition():
    """With no weight the logits are the bias. One round balances the columns, and not the rows."""
    bias = np.log(np.float32([1, 3, 1, 1 / 3, 1, 3, 1, 1]))
    streams, weight = np.float32([[4], [8]]), np.zeros((8, 2), np.float32)
    x, post, comb = reference.hc_pre(streams, weight, np.ones(3, np.float32), bias, 1, 0)
    np.testing.assert_allclose([*x, *post, *comb.ravel()], [8, 1, 0.5, 1 / 3, 0.6, 2 / 3, 0.4], 1e-6)
