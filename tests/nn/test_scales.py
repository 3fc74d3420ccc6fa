import mindspore as ms
import numpy as np
import pytest
from mindspore import nn

import ms_ops
from tests.networks import normal, relative_error

pytestmark = pytest.mark.cpu_device

WEIGHT = np.random.default_rng(0).standard_normal((64, 256), np.float32)


def quantized(weight, scheme="w4a16"):
    layer = nn.Dense(*weight.shape[::-1], weight_init=ms.Tensor(weight, ms.float32), has_bias=False)
    return ms_ops.quantize(layer, scheme)


def error_with_exact_scales(weight):
    groups = weight.astype(float).reshape(-1, 32)
    low, step = groups.min(1, keepdims=True), np.ptp(groups, axis=1, keepdims=True) / 15
    return relative_error(np.rint((groups - low) / step) * step + low, groups)


@pytest.mark.parametrize("size", [1e-30, 1e-7, 1e-5, 1, 1e5, 1e7, 1e30])
def test_int4_takes_five_bits_and_loses_nothing_by_it(size):
    weight = WEIGHT * size
    layer = quantized(weight)
    assert ms_ops.report(layer).layers[0].bytes * 8 == 5 * weight.size
    assert layer.scale.dtype == (ms.float16 if 1e-5 <= size <= 1e5 else ms.bfloat16)
    assert relative_error(layer.weight, weight) < 1.002 * error_with_exact_scales(weight)


def test_rows_of_very_different_sizes_each_keep_their_accuracy():
    sizes = np.logspace(-9, 9, len(WEIGHT))[:, None]
    got = quantized(WEIGHT * sizes).weight.asnumpy() / sizes
    assert relative_error(got, WEIGHT) < 1.002 * error_with_exact_scales(WEIGHT)


def test_zero_constant_and_narrow_groups():
    weight = np.float32([[0] * 32, [-0.3] * 32, 1 + 1e-4 * WEIGHT[0, :32]])
    got = quantized(weight).weight.asnumpy()
    np.testing.assert_allclose(got[:2], weight[:2], rtol=1e-6)
    np.testing.assert_allclose(got[2], weight[2], rtol=2**-11)


@pytest.mark.slow
def test_bfloat16_scales_run_on_310p(eager_or_graph):
    layer, x = quantized(WEIGHT * 1e-7), normal(2, 256)
    exact = x.asnumpy() @ layer.weight.asnumpy().T
    with ms_ops.simulate("ascend310p"):
        assert relative_error(eager_or_graph(layer)(x), exact) < 1e-3


@pytest.mark.parametrize("through", ["ckpt", "state_dict", "safetensors"])
def test_scales_keep_the_dtype_that_they_were_saved_in(through, graph_mode):
    saved, layer, x = quantized(WEIGHT * 1e-7), quantized(WEIGHT), normal(2, 256)
    layer(x)
    if through == "ckpt":
        ms.save_checkpoint(saved, "layer.ckpt")
        ms.load_param_into_net(layer, ms.load_checkpoint("layer.ckpt"), strict_load=True)
    elif through == "state_dict":
        layer.load_state_dict(saved.state_dict())
    else:
        ms_ops.save(saved, "layer.safetensors")
        layer = ms_ops.load(nn.Dense(256, 64, has_bias=False), "layer.safetensors")
    assert layer.scale.dtype == layer.offset.dtype == ms.bfloat16
    np.testing.assert_array_equal(layer(x).asnumpy(), saved(x).asnumpy())
