import numpy as np
import pytest
from mindspore import mint, nn

import ms_ops
from tests.networks import SCHEMES, normal, seeded

pytestmark = pytest.mark.cpu_device
X = normal(3, 65)


def layers(**options):
    return seeded(nn.CellList([nn.Dense(65, 7, **options), mint.nn.Linear(65, 4)]))


def assert_joined(some, kind):
    wanted = np.concatenate([layer(X).asnumpy() for layer in some], -1)
    joined = ms_ops.nn.join(*some)
    assert type(joined).__name__ == kind
    np.testing.assert_allclose(joined(X).asnumpy(), wanted, atol=1e-6)


def test_float_layers_become_one():
    assert_joined(layers(), "Dense")


@pytest.mark.parametrize("scheme", SCHEMES)
def test_quantized_layers_keep_their_codes(scheme):
    assert_joined(ms_ops.quantize(layers(), scheme), "QuantDense")


def test_layers_that_differ_run_side_by_side():
    assert_joined(layers(activation="relu"), "SideBySide")
    assert_joined(layers(has_bias=False), "SideBySide")
    assert_joined(ms_ops.quantize(layers(), "w8a8", skip=["1"]), "SideBySide")
    hooked, smoothed = layers(), ms_ops.quantize(layers(), "w8a8")
    hooked[0].register_forward_hook(lambda layer, inputs, output: -output)
    assert_joined(hooked, "SideBySide")
    smoothed[0].smooth_scales.set_data(normal(65).abs())
    assert_joined(smoothed, "SideBySide")
