"""Views of int4 and 8-bit float tensors, which MindSpore's CPU device cannot copy."""

from collections import namedtuple

import mindspore as ms
import numpy as np
import pytest

import ms_ops
from ms_ops._runtime import views
from ms_ops._runtime.tensors import OPAQUE_TYPES, from_stored, to_stored

pytestmark = pytest.mark.cpu_device

CODES = np.arange(1, 25, dtype=np.uint8).reshape(4, 6)
SCALE = ms.Tensor([0.5])
VIEWS = {
    "first rows": lambda y: y[:3],
    "first row": lambda y: y[0],
    "later row": lambda y: y[2],
    "reshaped": lambda y: y.reshape(6, 4),
    "same shape": lambda y: y.reshape(4, 6),
    "transposed": lambda y: y.T,
    "every other column": lambda y: y[:, ::2],
    "new axis": lambda y: y[None],
    "view of a view": lambda y: y.swapaxes(0, 1)[1:4],
    "empty": lambda y: y[:0],
}


def decode(y):
    return ms_ops.anti_quant(y, 1.0)


def assert_same(got, wanted):
    np.testing.assert_array_equal(ms_ops.to_numpy(got), ms_ops.to_numpy(wanted), strict=True)


def read_all(*codes):
    """All in one graph, which is quicker to compile than one for each."""
    results = ()
    for y in codes:
        results += (decode(y),)
        if y.ndim > 1:
            results += (ms_ops.dynamic_dequant(y, SCALE, mode="pertensor"),)
        if y.dtype == ms.qint4x2:
            results += (ms_ops.unpack_int4(y),)
    return results


def assert_views_equal_copies(dtype, function):
    given = [view(from_stored(CODES, dtype)) for view in VIEWS.values()]
    copies = [from_stored(view(CODES), dtype) for view in VIEWS.values()]
    for got, wanted in zip((*given, *function(*given)), (*copies, *read_all(*copies)), strict=True):
        assert_same(got, wanted)


@pytest.mark.parametrize("dtype", OPAQUE_TYPES)
def test_a_view_gives_what_its_copy_does(dtype, runner):
    assert_views_equal_copies(dtype, runner(read_all))


@pytest.mark.parametrize("dtype", ["int4", "float8_e4m3fn"])
def test_views_reach_the_simulator(dtype):
    with ms_ops.simulate("ascend950") as run:
        assert_views_equal_copies(dtype, read_all)
    assert run.launches


@pytest.mark.parametrize("capture_mode", ["ast", "bytecode"])
def test_each_way_of_capturing_a_graph(capture_mode):
    """Not "trace", which prints its arguments: MindSpore cannot print these dtypes, view or not."""
    y = ms_ops.dynamic_quant(ms.Tensor(CODES, ms.float32), dtype="float8_e5m2")[0]
    captured = ms.jit(decode, capture_mode=capture_mode)
    for rows in (slice(0, 2), slice(2, 4), slice(0, 2)):
        assert_same(captured(y[rows]), decode(y)[rows])


def test_views_inside_arguments():
    @ms.jit
    def total(pair, mutable, table, *, last):
        return decode(pair[0]) + decode(mutable[0]) + decode(table["y"][0]) + decode(last)

    y = from_stored(CODES, "hifloat8")
    for first in (0, 2):
        view = y[first : first + 2]
        got = total((view, 1), ms.mutable([view]), {"y": (view,)}, last=view)
        assert_same(got, decode(view) * 4)


def test_only_views_are_copied():
    y = from_stored(CODES, "hifloat8")
    untouched = [y, (y, {"x": ms.Tensor(CODES)[:2]}), None]
    assert views.readable(untouched) is untouched and y.shape == (4, 6)
    pair = views.readable(namedtuple("Pair", "view whole")(y[:2], y))
    assert pair.whole is y and to_stored(pair.view).tolist() == CODES[:2].tolist()
