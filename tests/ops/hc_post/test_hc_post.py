import numpy as np

from tests.draws import Draw

# Tokens, streams and columns, either side of where short rows end and where columns are split over cores.
BOUNDARIES = [
    (1, 1, 1),
    (165, 3, 1),
    (200, 4, 63),
    (200, 4, 65),
    (100, 15, 7),
    (100, 16, 7),
    (9, 4, 257),
    (3, 4, 4099),
    (49, 16, 2051),
]


def check(backend, draw, row, leading, streams, columns, flavour=None):
    value_type, _, gate_type, *_ = row
    backend.check(
        "hc_post",
        draw.floats((*leading, columns), value_type, flavour),
        draw.floats((*leading, streams, columns), value_type, flavour),
        draw.floats((*leading, streams), gate_type, flavour),
        draw.floats((*leading, streams, streams), gate_type, flavour),
    )


def test_equals_the_reference_for_every_dtype_row_and_tiling_key(backend):
    draw = Draw(1, backend.keeps_non_finite)
    rows = backend.rows("hc_post")
    for row in rows:
        check(backend, draw, row, (3,), 4, 130, "normal")
        check(backend, draw, row, (150,), 3, 9)
    for streams in 2 * list(range(1, 17)):
        *leading, columns = draw.shape(1, 7, budget=1500)
        check(backend, draw, draw.pick(rows), leading, streams, columns)
    for tokens, streams, columns in BOUNDARIES:
        check(backend, draw, draw.pick(rows), (tokens,), streams, columns, "normal")
    backend.assert_covered("hc_post")


def test_the_first_index_of_comb_is_summed(backend):
    residual = np.repeat(np.float32([[1], [2], [3], [4]]), 5, axis=1)
    comb = np.roll(np.eye(4, dtype=np.float32), 1, axis=1)
    y = backend.call("hc_post", np.ones(5, np.float32), residual, np.zeros(4, np.float32), comb)
    assert y.T.tolist() == [[4, 1, 2, 3]] * 5


def test_no_tokens(backend):
    shapes = (0, 4096), (0, 4, 4096), (0, 4), (0, 4, 4)
    assert backend.call("hc_post", *(np.zeros(shape, np.float16) for shape in shapes)).shape == (0, 4, 4096)
