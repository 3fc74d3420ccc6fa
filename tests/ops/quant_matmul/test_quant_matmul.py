import mindspore as ms
import numpy as np
import pytest

import ms_ops
from ms_ops._core.dtypes import FLOATS
from tests.backends import Stored, tensor
from tests.draws import Draw


def drawn(draw, x_types=(*FLOATS, "int8", "int8"), floats=FLOATS):
    rows, channels = draw.pick((0, 1, 2, 3, 4, 5, 9, 17, 40)), draw.pick((1, 2, 7, 50, 67))
    int4, x_type = draw.flip(), draw.pick(x_types)
    depth = draw.pick((1, 3, 16, 33, 64, 129, 300, 777)) * (2 if int4 else 1)
    experts, size = draw.pick(((), (), (1,), (4,))), draw.pick((None, None, 3, 8, 32, 48, 128, 5000))
    leading = (rows,) if experts else draw.pick(((rows,), (rows,), (2, rows), ()))
    scales, scale_type = (*experts, channels, *([-(-depth // size)] if size else [])), draw.pick(floats)
    inputs = (
        draw.values((*leading, depth), x_type, draw.pick(("normal", "wide", "zeros"))),
        draw.values((*experts, channels, depth // 2 if int4 else depth), "int8"),
        (draw.floats(scales, "float32", "normal") / 1e5).astype(draw.floats((), scale_type).dtype),
        draw.floats(scales, scale_type, "normal") if draw.flip() else None,
        draw.floats((*experts, channels), draw.pick(floats), "normal") if draw.flip() else None,
        draw.floats(leading, "float32", "normal") / np.float32(50)
        if x_type == "int8" and draw.flip()
        else None,
        draw.group_index(*experts, rows, draw.pick(("int32", "int64"))) if experts else None,
    )
    inputs = tuple(one if one is None else np.asarray(one) for one in inputs)
    options = {"group_size": size, "src_dtype": "int4" if int4 else None, "dtype": draw.pick((None, *floats))}
    if x_type != "int8" and draw.flip():
        options["smooth_scales"] = draw.floats((*experts, depth), "float32", "normal") / 50
    return inputs, options


def test_random_calls_follow_the_contract(backend):
    draw, floats = Draw(0), [name for name in FLOATS if backend.has(name)]
    for _ in range(300 if backend.name == "cpu" else 40):
        inputs, options = drawn(draw, (*floats, "int8", "int8"), floats)
        backend.check("quant_matmul", *inputs, **options)
    x, weight, scale = np.ones((1, 8), np.float32), np.ones((1, 4), np.int8), np.float32([2])
    for stored in (weight.view(np.int32), Stored(weight, "int4")):
        backend.check("quant_matmul", x, stored, scale, src_dtype="int4")
    backend.check("quant_matmul", x[:, :0], weight[:, :0], scale)
    backend.assert_covered("quant_matmul")


@pytest.mark.parametrize("rows", [1, 9])
@pytest.mark.parametrize("code", [-128, 127])
def test_the_largest_int8_products_are_exact(rows, code, cpu_or_910b):
    depth = 2**17 - 1
    x, weight = np.full((rows, depth), -128, np.int8), np.full((2, depth), code, np.int8)
    y = cpu_or_910b.call("quant_matmul", x, weight, np.float32([1, 0.5]))
    assert y.tolist() == [[np.float32(-128 * code * depth) * part for part in (1, 0.5)]] * rows


@pytest.mark.parametrize("rows", [3, 9])
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_bad_row_spoils_no_other(rows, bad, backend):
    if not backend.keeps_non_finite:
        pytest.skip("310P saturates")
    x = np.ones((rows, 70), np.float32)
    x[1, 69] = bad
    y = backend.call("quant_matmul", x, np.zeros((5, 70), np.int8), np.ones(5, np.float32))
    assert not np.isfinite(y[1]).any() and not np.delete(y, 1, 0).any()


@pytest.mark.cpu_device
@pytest.mark.parametrize("rows", [1, 3, 20])
@pytest.mark.parametrize("x_type", [np.float32, np.int8])
def test_an_extreme_scale_or_offset_stays_in_its_channel(rows, x_type):
    x, weight = np.ones((rows, 96), x_type), np.zeros((4, 48), np.int8)
    scale, offset = (
        np.float32(one).repeat(3).reshape(4, 3) for one in ([1, np.inf, 2**-125, 1], [1, np.inf, 2**125, 1])
    )
    y = ms_ops.quant_matmul(*map(tensor, (x, weight, scale, offset)), src_dtype="int4").asnumpy()
    assert not np.isfinite(y[:, 1]).any() and (np.delete(y, 1, 1) == 96).all()


@pytest.mark.cpu_device
@pytest.mark.parametrize("magnitude", [1e-42, 1e-30, 1e35])
def test_any_magnitude_of_x_keeps_its_precision(magnitude):
    x, scale = (
        np.float32([[3, -1, 2]]) * np.float32(magnitude),
        np.float32([1e10 if magnitude < 1 else 1e-10]),
    )
    y = ms_ops.quant_matmul(tensor(x), tensor(np.int8([[1, 2, 4]])), tensor(scale))
    np.testing.assert_allclose(y.asnumpy(), [x.astype(float) @ [1, 2, 4] * scale], rtol=1e-4)


def test_int4_in_each_container_and_no_depth(backend):
    packed, x = np.int8([[0x21, -8, 0, 0]]), np.float32([[1, 10, 100, 1000, 0, 0, 0, 0]])
    for weight in (packed, packed.view(np.int32), Stored(packed, "int4")):
        assert backend.call("quant_matmul", x, weight, np.float32([2]), src_dtype="int4").tolist() == [
            [-3558]
        ]
    y = backend.check("quant_matmul", x[:, :0], packed[:, :0], np.float32([2]), None, np.float32([7]))
    assert y.tolist() == [[7]]


@pytest.mark.cpu_device
def test_counts_in_place_of_ends_are_refused(cpu_or_910b):
    inputs = np.ones((3, 2), np.float32), np.ones((3, 1, 2), np.int8), np.ones((3, 1), np.float32)
    with pytest.raises(RuntimeError, match="quant_matmul: group_index falls from 1 to 0"):
        cpu_or_910b.call("quant_matmul", *inputs, None, None, None, np.int32([1, 0, 2]))


@pytest.mark.cpu_device
@pytest.mark.parametrize("ends", [None, [2, 2, 5]])
def test_gradients_pass_straight_through_the_rounding(ends, eager_or_graph):
    draw, experts = Draw(1), () if ends is None else (3,)
    x, dy, bias = draw.whole(5, 8), draw.whole(5, 4), draw.whole(*experts, 4)
    codes, scale, offset = (
        draw.values((*experts, 4, 4), "int8"),
        draw.whole(*experts, 4, 2),
        draw.whole(*experts, 4, 2),
    )
    held = [tensor(one) for one in (codes, scale, offset, dy)]
    group_index = None if ends is None else ms.Tensor(ends)

    factors = draw.whole(*experts, 8)
    smooth = tensor(factors)

    def loss(x, bias):
        inputs = x, held[0], held[1], held[2], bias, None, group_index
        return (ms_ops.quant_matmul(*inputs, None, "int4", None, smooth) * held[3]).sum()

    dx, d_bias = eager_or_graph(ms.grad(loss, (0, 1)))(tensor(x), tensor(bias))
    weights = ms_ops.reference.anti_quant(codes, scale, offset, True, None, "int4").reshape(-1, 4, 8)
    owners = np.searchsorted(ends or [5], range(5), "right")
    np.testing.assert_array_equal(
        dx.asnumpy(), np.einsum("mn,mnk->mk", dy, weights[owners]) * factors.reshape(-1, 8)[owners]
    )
    np.testing.assert_array_equal(d_bias.asnumpy(), (np.eye(len(weights))[owners].T @ dy).reshape(bias.shape))
