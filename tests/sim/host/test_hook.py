"""The launch hook, called as MindSpore calls it."""

import ctypes
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from ms_ops._core import chips
from ms_ops.sim import _operators, _runtime, _session

X, MASK, SCALE = np.arange(64, dtype=np.float32), np.ones(64, bool), np.array(2, np.float32)


def call_hook(*arguments):
    call = _operators._call("MsOpsMaskedScale", None, list(map(_operators._with_dtype, arguments)))._obj
    # PYFUNCTYPE keeps the GIL through the call, so a hook that needed it on another thread would hang.
    hook = ctypes.PYFUNCTYPE(ctypes.c_char_p, *(ctype for _, ctype in call._fields_[1:]))(
        _runtime.hook_address()
    )
    message = hook(call.op_type, call.count, call.params, call.ranks, call.shapes, call.dtypes)
    return message and message.decode()


def receiving(timing=""):
    return _session.Block(_session.Run(chips.find("ascend910b"), timing))


def test_launches_from_any_thread_are_all_recorded():
    outputs = np.zeros((8, 64), np.float32)
    with receiving() as run, ThreadPoolExecutor(4) as pool:
        assert set(pool.map(lambda y: call_hook(X, MASK, SCALE, y), outputs)) == {None}
    np.testing.assert_array_equal(outputs, np.tile(X * 2, (8, 1)))
    assert [launch._row for launch in run.launches] == [("float32", "bool", "float32")] * 8


def test_an_untimed_run_records_nothing():
    y = np.zeros(64, np.float32)
    with receiving(timing=None) as run:
        assert call_hook(X, MASK, SCALE, y) is None
    assert run.launches == []
    np.testing.assert_array_equal(y, X * 2)


@pytest.mark.parametrize(
    ("trailing", "message"),
    [
        (
            (SCALE, X.reshape(2, 32).copy()),
            "output y is float32 [2, 32], but the operator infers float32 [64]",
        ),
        (
            (SCALE, X.astype(np.float16)),
            "ascend910b does not support float32 for x together with bool for mask, float16 for y",
        ),
        ((np.array(2), X.copy()), "attribute scale is int64 []; it must be one float32"),
        ((SCALE,), "the call has no outputs"),
        ((), "got 2 arguments for 2 inputs, 1 attributes and 1 outputs"),
    ],
)
def test_a_call_that_does_not_fit_gets_a_message(trailing, message):
    with receiving() as run:
        assert call_hook(X, MASK, *trailing) == f"MsOpsMaskedScale: {message}"
    assert run.launches == []


def test_the_hook_refuses_outside_a_simulation():
    with receiving():
        pass
    assert "no chip is being simulated" in call_hook(X, MASK, SCALE, X.copy())
