"""The CPU benchmark compares like with like, and reports what it misses."""

import mindspore as ms
import numpy as np
import pytest

from benchmarks.cpu import cases, copies, tables
from benchmarks.cpu.operators import anti_quant
from ms_ops import reference

SMALL = cases.headline(rows=256, columns=40, tokens=3, hidden=40)


def first(result):
    return result[0] if isinstance(result, tuple) else result


def assert_follows_the_reference(case, peer, to_tensor):
    arrays = [operand.array() for operand in case.operands]
    expected = first(getattr(reference, case.op)(*arrays, **case.options))
    got = first(getattr(cases.module_of(case.op), peer)(*map(to_tensor, arrays))).numpy()
    assert got.dtype == expected.dtype
    np.testing.assert_allclose(got, expected, rtol=1e-3, atol=1e-6)


@pytest.mark.cpu_device
@pytest.mark.parametrize("case", SMALL, ids=lambda case: case.op)
def test_built_ins_compute_the_same(case):
    assert_follows_the_reference(case, "built_in", ms.Tensor)


@pytest.mark.parametrize("case", SMALL, ids=lambda case: case.op)
def test_torch_computes_the_same(case):
    torch = pytest.importorskip("torch")
    assert_follows_the_reference(case, "in_torch", torch.from_numpy)


@pytest.mark.parametrize("streaming", [False, True])
def test_a_copy_reads_half_of_the_bytes_and_writes_half(streaming, monkeypatch):
    source, target = np.ones(1 << 21, np.uint8), np.zeros(1 << 21, np.uint8)
    monkeypatch.setattr(copies, "_buffers", lambda size: (source, target))
    copies.copier(1 << 21, streaming)()
    assert target[: 1 << 20].all() and not target[1 << 20 :].any()


def test_each_call_over_its_target_is_named():
    slow, float8, fast = anti_quant.call("int4"), anti_quant.call("hifloat8"), anti_quant.call()
    text = tables.summary_over_copy(
        [(case, {"ours": ours, "copy": 1}) for case, ours in ((slow, 3), (float8, 3), (fast, 1))]
    )
    misses = text.partition("Every call over its target")[2]
    assert slow.words in misses and tables.MISSED in misses
    assert float8.words not in misses and fast.words not in misses
