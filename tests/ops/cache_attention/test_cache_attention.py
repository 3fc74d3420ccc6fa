import numpy as np
import pytest

import ms_ops
from ms_ops import reference
from ms_ops._ops.cache_attention.cases import VALUE_ERROR, filled_cache, rotations
from ms_ops._ops.cases import Case
from ms_ops._tools.verify.compare import MISMATCH, compare
from tests.backends import tensor
from tests.draws import Draw
from tests.ops.cache_attention.samples import operands

# Batch, heads, ratio, tokens, max_length, head_dim and groups.
SIZES = [
    (1, 1, 1, 1, 1, 2, 1),
    (3, 2, 3, 1, 150, 64, 1),
    (1, 1, 1, 1, 2500, 128, 1),
    (2, 3, 1, 21, 40, 72, 3),
    (1, 2, 11, 2, 9, 6, 3),
    (1, 1, 2, 3, 70, 1024, 32),
    (2, 1, 2, 5, 333, 96, 2),
]


def attend(given, **options):
    """Returns the result and the cache."""
    tensors = [tensor(one if one is None else one.copy()) for one in given]
    y = ms_ops.cache_attention(*tensors, **options)
    return ms_ops.to_numpy(y), [one.asnumpy() for one in tensors[4:10]]


def check(*given, **options):
    y, cache = attend(given, **options)
    status, detail = compare(Case("cache_attention", given, options), [y], on_device=False)
    assert status != MISMATCH, detail
    for got, wanted in zip(cache, given[4:10], strict=True):  # The reference has written to those given.
        np.testing.assert_array_equal(got, wanted)
    return y


@pytest.mark.parametrize("codes", ["int8", "int4"])
def test_writes_what_dynamic_quant_gives_and_attends_within_its_bound(codes, backend):
    draw, dtypes = Draw(1), [one for one in ("float16", "float32", "bfloat16") if backend.has(one)]
    for number, sizes in enumerate(SIZES):
        query, key, value, positions, *cache = operands(draw, *sizes, dtypes[number % len(dtypes)], codes)
        if number % 2:
            key, positions = key.astype(np.float32), positions[-1].astype(np.int64)
        check(query, key, value, positions, *cache, scale=draw.pick([None, 0.05, -0.1]), src_dtype=codes)


def test_joined_heads_are_turned_and_give_what_separate_ones_do(backend):
    query, key, value, positions, *cache = operands(Draw(2), 2, 2, 3, 4, 30, 40)
    new = query, key, value
    joined, rotary = np.concatenate(new, 1).swapaxes(1, 2).reshape(2, 4, -1), rotations(30, 40)
    y = check(*new, positions, *cache, rotary)
    np.testing.assert_array_equal(
        check(joined, None, None, positions, *cache, rotary), y.swapaxes(1, 2).reshape(2, 4, -1)
    )
    assert check(joined[0], None, None, positions[0], *(one[:1].copy() for one in cache), rotary).shape == (
        4,
        240,
    )


def test_later_positions_are_never_read(backend):
    *new, _, codes, scale, offset, value_codes, value_scale, value_offset = operands(
        Draw(3), 2, 2, 2, 2, 90, 16
    )
    for one in (scale, offset, value_scale, value_offset):
        one[0, :, 5:], one[1, :, 67:] = np.nan, np.inf
    positions = np.int32([[3, 4], [66, 65]])
    assert np.isfinite(
        check(*new, positions, codes, scale, offset, value_codes, value_scale, value_offset)
    ).all()


def test_a_token_is_not_disturbed_by_a_later_one_of_its_call(backend):
    if not backend.keeps_non_finite:
        pytest.skip("310P saturates")
    query, key, value, *rest = operands(Draw(4), 1, 1, 2, 6, 20, 16)
    wanted, _ = attend((query, key, value, *rest))
    key[:, :, 5], value[:, :, 5] = np.nan, np.inf
    got, _ = attend((query, key, value, *rest))
    np.testing.assert_array_equal(got[:, :, :5], wanted[:, :, :5])
    assert np.isnan(got[:, :, 5]).all()


def test_scores_far_apart_do_not_overflow(backend):
    assert np.isfinite(check(*operands(Draw(5), 1, 2, 2, 1, 700, 32), scale=30)).all()


@pytest.mark.cpu_device
@pytest.mark.parametrize("position", [-1, 5, 2**32 + 1])
def test_a_position_outside_the_cache_raises_and_writes_nothing(position, cpu_or_910b):
    query, key, value, _, *cache = operands(Draw(6), 1, 1, 1, 2, 5, 4)
    new = query, key, value
    held = [tensor(one.copy()) for one in cache]
    with pytest.raises(RuntimeError, match=f"positions holds {position}; it must hold 0 to 4"):
        ms_ops.cache_attention(*map(tensor, (*new, np.int64([1, position]))), *held).asnumpy()
    for after, before in zip(held, cache, strict=True):
        np.testing.assert_array_equal(after.asnumpy(), before)


def test_a_slice_of_a_cache_is_refused_since_the_write_would_be_lost(runner):
    def call(query, key, value, positions, layers, *rest):
        return ms_ops.cache_attention(query, key, value, positions, layers[0], *rest)

    given = [*operands(Draw(7), 1, 2, 1, 1, 2, 4)]
    given[4] = given[4][None]
    with pytest.raises(TypeError, match="a part of the cache is a plain tensor"):
        runner(call)(*map(tensor, given))


def test_the_reference_follows_the_definition():
    """A quarter turn at position 1 makes the second key equal the first, and the query agree with both."""
    new = np.float32([[[[0, 1], [1, 0]]]])
    rotary, values = np.float32([[[1, 1], [0, 0]], [[0, 0], [1, 1]]]), np.float32([[[[1, 2], [5, 0]]]])
    cache = filled_cache((1, 1, 2), 2, 1, "int8")
    y = reference.cache_attention(new, new, values, np.arange(2), *cache, rotary)
    np.testing.assert_allclose(y[0, 0], [[1, 2], [3, 1]], atol=VALUE_ERROR)
    y = reference.cache_attention(new, new, values, np.arange(2), *cache, scale=np.log(3))
    np.testing.assert_allclose(y[0, 0, 1], [4, 0.5], atol=VALUE_ERROR)
