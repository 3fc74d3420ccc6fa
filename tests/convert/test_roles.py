from pathlib import Path

import mindspore as ms
import numpy as np
import pytest
from mindspore import nn

import ms_ops
from tests.networks import relative_error

pytestmark = pytest.mark.cpu_device


def cell(**children):
    parent = nn.Cell()
    for name, child in children.items():
        setattr(parent, name, child)
    return parent


def skipped(net):
    return ms_ops.report(ms_ops.quantize(net, "w4a16")).skipped


class Lora(nn.Cell):
    adapter_layer_names = ("lora_A", "lora_B")

    def __init__(self, base_layer):
        super().__init__()
        self.base_layer = base_layer
        self.lora_A = nn.CellDict({"default": nn.Dense(base_layer.in_channels, 2)})
        self.lora_B = nn.CellDict({"default": nn.Dense(2, base_layer.out_channels)})


def test_routers_stay_float():
    def experts():
        return nn.CellList([cell(gate=nn.Dense(8, 3)) for _ in range(3)])

    net = cell(
        listed=cell(gate=nn.Dense(8, 3), experts=experts(), shared=cell(a=nn.Dense(8, 3), b=nn.Dense(3, 8))),
        wrapped=cell(gate=cell(wg=nn.Dense(8, 3)), experts=experts()),
        ours=cell(choose=nn.Dense(8, 3), mix=ms_ops.nn.Experts(3, 8, 4), out=nn.Dense(8, 8)),
        named=cell(router=cell(layer=nn.Dense(8, 5))),
        swiglu=cell(gate=nn.Dense(8, 3)),
    )
    found = skipped(net)
    assert list(found) == ["listed.gate", "wrapped.gate.wg", "ours.choose", "named.router.layer"]
    assert all("it is a router" in reason for reason in found.values())
    assert ms_ops.quantize(net.listed.gate, "w8a16").scheme == "w8a16"


@pytest.mark.parametrize("scheme", ["w4a16", "w8a8"])
def test_a_released_ckpt_file_fills_a_router_that_is_now_float(scheme):
    net = ms_ops.quantize(cell(gate=nn.Dense(40, 3), experts=ms_ops.nn.Experts(3, 40, 2)), scheme)
    saved = ms.load_checkpoint(str(Path(__file__).with_name("version_1") / f"routed_{scheme}.ckpt"))
    not_loaded, _ = ms.load_param_into_net(net, saved)
    assert all(name.endswith("scheme_mark") for name in not_loaded)
    released = np.sin(np.arange(120)).reshape(3, 40)
    assert relative_error(net.gate.weight, released) < (0.07 if scheme == "w4a16" else 0.01)


def test_adapters_stay_float_and_trainable():
    net = cell(q=Lora(nn.Dense(8, 8, has_bias=False)), lm_head=Lora(nn.Dense(8, 20, has_bias=False)))
    net.score = cell(original_module=nn.Dense(8, 2), modules_to_save=nn.CellDict({"a": nn.Dense(8, 2)}))
    found = skipped(net)
    assert len(found) == 5 and all("belongs to an adapter" in reason for reason in found.values())
    assert (net.q.base_layer.scheme, net.lm_head.base_layer.scheme) == ("w4a16", "w8a16")
    assert net.q.lora_A["default"].weight.requires_grad
