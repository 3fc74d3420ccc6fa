import subprocess
import sys
from pathlib import Path

import mindspore as ms
import numpy as np
import pytest

from ms_ops import reference
from ms_ops.nn import QuantKVCache
from tests.backends import tensor
from tests.networks import normal, relative_error

pytestmark = pytest.mark.cpu_device


def rounded(x, dtype, group_size):
    groups = x.reshape(-1, group_size)
    return reference.dynamic_dequant(*reference.dynamic_quant(groups, dtype=dtype), dtype).reshape(x.shape)


@pytest.mark.parametrize("dtype, group_size", [("int8", None), ("int4", 4)])
def test_it_fills_without_recompiling(dtype, group_size, runner, cpu_or_910b):
    cache = runner(QuantKVCache(2, 3, 7, 8, dtype, group_size))
    keys, values = normal(2, 3, 7, 8).asnumpy(), normal(2, 3, 7, 8, seed=2).asnumpy()
    for start, end in ((0, 3), (3, 4), (4, 5), (5, 6)):
        new = [tensor(one[:, :, start:end].copy()) for one in (keys, values)]
        held = cache(*new, tensor(np.arange(start, end)))
        for got, exact in zip(held, (keys, values), strict=True):
            np.testing.assert_array_equal(
                got.asnumpy()[:, :, :end], rounded(exact, dtype, group_size or 8)[:, :, :end]
            )
            assert not got.asnumpy()[:, :, end:].any()
    assert len(cache.compile_cache) <= 2  # The prompt's graph, and a single token's.


@pytest.mark.parametrize("dtype", [ms.float16, ms.bfloat16])
def test_each_sequence_may_have_its_own_position(dtype):
    key = normal(2, 1, 1, 4).astype(dtype)
    keys, _ = QuantKVCache(2, 1, 5, 4)(key, key, tensor(np.int32([[4], [1]])))
    assert keys.dtype == dtype
    assert np.argwhere(keys.float().asnumpy().any(-1)).tolist() == [[0, 0, 4], [1, 0, 1]]
    assert relative_error(keys[0, 0, 4], key[0, 0, 0]) < 0.01


@pytest.mark.parametrize("position", [np.int32(-1), np.int32(5), np.int64(2**32 + 1), np.int64(1 - 2**32)])
@pytest.mark.slow_with("graph")
def test_a_position_outside_the_cache_is_an_error(position, eager_or_graph):
    key = normal(2, 2, 1, 4)
    with pytest.raises((ValueError, RuntimeError), match="positions holds|out of range|less than 0"):
        eager_or_graph(QuantKVCache(2, 2, 5, 4))(key, key, tensor(np.array([position])))[0].asnumpy()


def test_bad_arguments():
    with pytest.raises(ValueError, match="groups of 3 must divide head_dim 8"):
        QuantKVCache(1, 1, 4, 8, group_size=3)
    with pytest.raises(TypeError, match="dtype is float16; it must be int8 or int4"):
        QuantKVCache(1, 1, 4, 8, ms.float16)
    with pytest.raises(ValueError, match=r"key has shape \[1, 1, 2, 8\]; it must be \[1, 1, 1, 8\]"):
        QuantKVCache(1, 1, 4, 8)(normal(1, 1, 2, 8), normal(1, 1, 2, 8), tensor(np.int32([0])))


@pytest.mark.parametrize("bad", [-1, 5, 2**32 + 1])
def test_where_nothing_can_raise_a_bad_position_writes_nothing(bad, graph_mode, unchecked_indices):
    cache, old, new = QuantKVCache(2, 2, 5, 4), normal(2, 2, 5, 4), normal(2, 2, 2, 4, seed=2)
    before = cache(old, old, tensor(np.arange(5)))[0].asnumpy().copy()
    for held in cache(new, new, tensor(np.int64([[2, bad], [1, 3]]))):
        assert np.isnan(held.asnumpy()[0]).all() and relative_error(held[1, :, 1::2], new[1]) < 0.01
    after = cache(new[:, :, :0], new[:, :, :0], tensor(np.arange(0)))[0].asnumpy()
    np.testing.assert_array_equal(after[0], before[0])


@pytest.mark.parametrize(
    "key, positions",
    [((1, 2, 2, 4), (1,)), ((2, 1, 2, 4), (1,)), ((2, 2, 2, 2), (1,)), ((2, 2, 1, 4), (1, 1))],
)
@pytest.mark.slow
def test_dynamic_shapes_that_disagree_are_refused(key, positions, graph_mode):
    cache, free = QuantKVCache(2, 2, 5, 4), ms.Tensor(shape=[None] * 4, dtype=ms.float32)
    cache.set_inputs(free, free, ms.Tensor(shape=[None] * len(positions), dtype=ms.int32))
    good = normal(2, 2, 1, 4)
    keys, _ = cache(good, good, tensor(np.full((2, 1)[-len(positions) :], 3, np.int32)))
    assert relative_error(keys[:, :, 3:4], good) < 0.01
    with pytest.raises((RuntimeError, ValueError), match="has shape"):
        cache(normal(*key), normal(*key), tensor(np.zeros(positions, np.int32)))[0].asnumpy()
    assert not cache.keys.scale.asnumpy()[:, :, 0].any()


def test_reset(runner):
    cache, key = QuantKVCache(3, 2, 4, 4), normal(3, 2, 1, 4)
    cell = runner(cache)

    def filled(position):
        held = cell(key, key, tensor(np.int32([position])))
        return np.any([one.asnumpy().any((1, 3)) for one in held], 0).astype(int).tolist()

    filled(0)
    cache.reset(1)
    assert filled(1) == [[1, 1, 0, 0], [0, 1, 0, 0], [1, 1, 0, 0]]
    cache.reset()
    assert filled(2) == [[0, 0, 1, 0]] * 3
    with pytest.raises(ValueError, match="sequence is 3; it must be None, or an integer from 0 to 2"):
        cache.reset(3)


class Attention(ms.nn.Cell):
    def __init__(self, *sizes):
        super().__init__()
        self.cache = QuantKVCache(*sizes)

    def construct(self, query, key, value, positions):
        return self.cache.attend(query, key, value, positions)


@pytest.mark.parametrize("dtype, group_size", [("int8", None), ("int4", 4)])
def test_attend_decodes_without_recompiling(dtype, group_size, runner, cpu_or_910b):
    attention = Attention(2, 2, 7, 8, dtype, group_size)
    net, (query, key, value) = (
        runner(attention),
        (normal(2, heads, 6, 8, seed=seed) for seed, heads in enumerate((4, 2, 2))),
    )
    steps = [
        net(
            *(tensor(one.asnumpy()[:, :, start:end].copy()) for one in (query, key, value)),
            tensor(np.arange(start, end)),
        )
        for start, end in ((0, 3), (3, 4), (4, 5), (5, 6))
    ]
    keys, values = (rounded(one.asnumpy(), dtype, group_size or 8).repeat(2, 1) for one in (key, value))
    weights = np.tril(np.exp(query.asnumpy() @ keys.swapaxes(2, 3) / 8**0.5))
    wanted = weights / weights.sum(-1, keepdims=True) @ values
    np.testing.assert_allclose(np.concatenate([one.asnumpy() for one in steps], 2), wanted, atol=1e-3)
    assert len(net.compile_cache) <= 2
    held, _ = attention.cache(key[:, :, :0], key[:, :, :0], tensor(np.arange(0)))
    np.testing.assert_array_equal(held.asnumpy()[:, :, :6], keys[:, ::2])


def test_attends_writes_keep_their_order_in_a_graph_even_if_unused(runner):
    class Net(Attention):
        def construct(self, first, second, third):
            self.cache.attend(first, first, first, ms.Tensor([0]))
            before = self.cache.values.scale * 1
            y = self.cache.attend(second * 0, second, second, ms.Tensor([1]))
            self.cache.attend(third, third, third, ms.Tensor([0]))
            self.cache.reset(1)
            return y, before

    net, new = Net(2, 1, 2, 4), [normal(2, 1, 1, 4, seed=seed) for seed in range(3)]
    y, before = runner(net)(*new)
    assert relative_error(y, (new[0] + new[1]) / 2) < 0.02
    assert before.asnumpy().astype(bool).ravel().tolist() == [True, False] * 2
    held = net.cache(new[0][:, :, :0], new[0][:, :, :0], tensor(np.arange(0)))[0]
    assert relative_error(held[0, 0, 0], new[2][0, 0, 0]) < 0.01 and not held.asnumpy()[1].any()


def test_attend_raises_for_a_position_outside_the_cache(eager_or_graph):
    key = normal(2, 2, 1, 4)
    with pytest.raises((ValueError, RuntimeError), match="positions holds 5"):
        eager_or_graph(Attention(2, 2, 5, 4))(key, key, key, tensor(np.int32([5]))).asnumpy()


def test_attend_takes_any_count_of_tokens_in_one_graph(graph_mode, cpu_or_910b):
    net, whole, new = Attention(2, 2, 7, 8), Attention(2, 2, 7, 8), normal(2, 2, 7, 8).asnumpy()
    net.set_inputs(
        *[ms.Tensor(shape=[2, 2, None, 8], dtype=ms.float32)] * 3, ms.Tensor(shape=[None], dtype=ms.int64)
    )
    wanted = whole(*[tensor(new)] * 3, tensor(np.arange(7))).asnumpy()
    for start, end in ((0, 4), (4, 5), (5, 5), (5, 7)):
        got = net(*[tensor(new[:, :, start:end].copy())] * 3, tensor(np.arange(start, end)))
        np.testing.assert_allclose(got.asnumpy(), wanted[:, :, start:end], atol=1e-5)
    assert len(net.compile_cache) == 1


def test_attend_writes_in_a_graph_from_bytecode():
    net, new = Attention(1, 1, 3, 4), normal(3, 1, 1, 1, 4).asnumpy()

    def step(x, positions):
        return net(x * 0, x, x, positions)

    captured = ms.jit(step, capture_mode="bytecode")
    for position, x in enumerate(new):
        y = captured(tensor(x), tensor(np.int32([position])))
        assert relative_error(y, tensor(new[: position + 1].mean(0))) < 0.02


TRACED = """
import mindspore as ms, ms_ops
cache, x = ms_ops.nn.QuantKVCache(1, 1, 3, 4), ms.ops.ones((1, 1, 1, 4))
ms.jit(lambda x, at: cache.attend(x, x, x, at), capture_mode="trace")(x, ms.Tensor([0]))
"""


def test_attend_refuses_a_trace():
    """In a process of its own, since MindSpore goes on tracing after any error."""
    Path("traced.py").write_text(TRACED)
    done = subprocess.run([sys.executable, "traced.py"], capture_output=True, text=True, timeout=120)
    assert "cache_attention: it writes in place, which a trace cannot capture" in done.stderr
