from concurrent.futures import ThreadPoolExecutor

import mindspore as ms
import pytest
from mindspore import nn

import ms_ops
from tests.networks import seeded

pytestmark = pytest.mark.cpu_device


@pytest.mark.parametrize("capture_mode", ["ast", "bytecode", "trace"])
def test_a_captured_graph_looks_up_each_new_token(capture_mode):
    net = ms_ops.quantize(seeded(nn.SequentialCell(nn.Embedding(9, 16), nn.Dense(16, 4))), "w8a16")

    def look_up(tokens):
        return net(tokens)

    captured = ms.jit(look_up, capture_mode=capture_mode)
    with ThreadPoolExecutor(1) as pool:  # A trace fails under a frame without source, as pytest-xdist has.
        for token in range(3):
            tokens = ms.Tensor([token])
            assert pool.submit(captured, tokens).result().tolist() == net(tokens).tolist()
