import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import mindspore as ms
import numpy as np
import pytest

import ms_ops
from ms_ops._runtime import binding
from tests.backends import tensor
from tests.ops.calls import CALLS, PURE_CALLS, assert_matches, inputs
from tests.ops.dynamic_quant.samples import per_channel
from tests.ops.masked_scale.samples import masked_scale

every_call = pytest.mark.parametrize("call", CALLS, ids=lambda call: call.__name__)
every_pure_call = pytest.mark.parametrize("call", PURE_CALLS, ids=lambda call: call.__name__)


def run(cell, call, rows, columns):
    arrays = inputs(call, rows, columns)
    assert_matches(cell(*map(tensor, arrays)), call, arrays)


@every_call
def test_static_shapes(call, runner):
    cell = runner(call)
    for rows, columns in ((5, 18), (0, 4)):
        run(cell, call, rows, columns)


@every_pure_call
@pytest.mark.parametrize("unknown", ["dimensions", "rank"])
def test_dynamic_shapes(call, unknown, graph_mode, cpu_or_910b):
    class Net(ms.nn.Cell):
        def construct(self, *args):
            return call(*args)

    net = Net()
    samples = [tensor(array) for array in inputs(call, 2, 2)]
    shapes = [None if unknown == "rank" else [None] * sample.ndim for sample in samples]
    net.set_inputs(
        *(ms.Tensor(shape=shape, dtype=one.dtype) for shape, one in zip(shapes, samples, strict=True))
    )
    for rows, columns in ((5, 18), (1, 2), (0, 6), (33, 70)):
        run(net, call, rows, columns)
    assert len(net.compile_cache) == 1


@every_pure_call
@pytest.mark.cpu_device
@pytest.mark.parametrize("capture_mode", ["trace", "bytecode"])
def test_other_ways_of_capturing_a_graph(call, capture_mode):
    def function(*args):
        return call(*args)

    captured = ms.jit(function, capture_mode=capture_mode)
    with ThreadPoolExecutor(1) as pool:  # A trace fails under a frame without source, as pytest-xdist has.
        for rows, columns in ((5, 18), (5, 18), (3, 4)):
            pool.submit(run, captured, call, rows, columns).result()


@every_pure_call
@pytest.mark.cpu_device
def test_dynamic_shapes_in_pynative(call):
    class Net(ms.nn.Cell):
        def construct(self, *args):
            return call(*args)

    net = Net()
    samples = [tensor(array) for array in inputs(call, 2, 2)]
    net.set_inputs(*(ms.Tensor(shape=[None] * one.ndim, dtype=one.dtype) for one in samples))
    for rows, columns in ((5, 18), (1, 2), (33, 70)):
        run(net, call, rows, columns)
        run(lambda *args: ms.value_and_grad(net, 0)(*args)[0], call, rows, columns)


@pytest.mark.cpu_device
def test_a_scale_that_changes_at_each_eager_call():
    x, mask = ms.Tensor([1.0, 2.0]), ms.Tensor([True, True])
    for step in range(1100):  # More calls than are remembered.
        scale = 1 + step * 2**-20
        y, gradient = ms.value_and_grad(ms_ops.masked_scale, 0)(x, mask, scale)
        assert y.asnumpy().tolist() == [scale, 2 * scale] and gradient.asnumpy().tolist() == [scale, scale]


def test_an_eager_option_that_has_no_hash():
    codes = ms.Tensor(np.int8([2, -4]))
    assert ms_ops.anti_quant(codes, 0.5, dtype=np.array("float32")).dtype == ms.float32


def test_rank_zero_stays_a_tensor(runner):
    y = runner(masked_scale)(ms.Tensor(3.0), ms.Tensor(True))
    assert isinstance(y, ms.Tensor) and y.shape == () and float(y) == 6

    def doubled(code):
        return ms_ops.dequantize(code, 0, 510)

    y = runner(doubled)(ms.Tensor(3, ms.uint8))
    assert isinstance(y, ms.Tensor) and y.shape == () and float(y) == 6


@every_pure_call
def test_views_equal_their_copies(call, cpu_or_910b):
    arrays = inputs(call, 6, 10)
    transposed = [tensor(array.T.copy()).permute(*range(array.ndim)[::-1]) for array in arrays]
    sliced = [tensor(np.stack([array * 0, array], -1))[..., 1] for array in arrays]
    later = [tensor(np.stack([array * 0, array]))[1] for array in arrays]
    for views in (transposed, sliced, later):
        assert_matches(call(*views), call, arrays)
        for view, array in zip(views, arrays, strict=True):
            np.testing.assert_array_equal(view.asnumpy(), array)


def test_a_broadcast_view(cpu_or_910b):
    row = np.float32([[1, -2, 3, 9]])
    assert_matches(per_channel(tensor(row).broadcast_to((3, 4))), per_channel, [row.repeat(3, 0)])


@pytest.mark.cpu_device
def test_mixed_precision_casts_reach_the_operator(runner):
    class Net(ms.nn.Cell):
        def construct(self, x, q):
            return (
                ms_ops.masked_scale(x, q, 0.5),
                ms_ops.anti_quant(q, self.scale),
                ms_ops.dynamic_quant(x)[0],
            )

    net = Net()
    net.scale = ms.Parameter(tensor(np.float32([1, 2])))
    x, q = np.float32([[1, 2], [4, 3]]), np.int8([[2, 2], [2, 4]])
    masked, restored, codes = runner(net.to_float(ms.float16))(tensor(x), tensor(q))
    assert masked.asnumpy().tolist() == [[1, 2], [4, 6]]
    assert restored.asnumpy().tolist() == [[2, 4], [2, 8]]
    assert codes.asnumpy().tolist() == [[-128, 127], [127, -128]]


@pytest.mark.cpu_device
def test_python_threads_call_at_once():
    def work(call):
        for rows in (300, 301, 7):
            run(call, call, rows, 1024)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, CALLS * 2))


@pytest.mark.cpu_device
def test_the_route_is_chosen_at_each_launch(graph_mode):
    class Net(ms.nn.Cell):
        def construct(self, x, mask):
            return masked_scale(x, mask)

    net = Net()
    run(net, masked_scale, 5, 18)
    with ms_ops.simulate("Ascend910B2") as simulation:
        run(net, masked_scale, 5, 18)
    run(net, masked_scale, 5, 18)
    assert [launch.op for launch in simulation.launches] == ["MsOpsMaskedScale"]
    assert len(net.compile_cache) == 1


@pytest.mark.cpu_device
def test_graphs_hold_custom_nodes_and_no_python(tmp_path):
    script = tmp_path / "compile.py"
    script.write_text(
        "import mindspore as ms\n"
        "from tests.backends import tensor\n"
        "from tests.ops.calls import CALLS, inputs\n"
        "for call in CALLS:\n"
        "    ms.jit(call)(*map(tensor, inputs(call, 4, 6)))\n"
    )
    environment = os.environ | {"MS_DEV_SAVE_GRAPHS": "1"}
    subprocess.run([sys.executable, script], check=True, env=environment)
    graphs = [path.read_text() for path in tmp_path.rglob("*validate*.ir")]
    assert len(graphs) == len(CALLS)
    for graph in graphs:
        assert graph.count("= Custom(") == 1
        assert "PyExecute" not in graph and "PyInterpret" not in graph


@every_call
def test_eager_calls_share_a_kernel_between_shapes(call, monkeypatch):
    monkeypatch.setattr(binding, "_MOST_FIXED_SHAPES", 0)
    for rows, columns in ((11, 14), (13, 2), (0, 22), (1, 26)):
        run(call, call, rows, columns)


@pytest.mark.cpu_device
def test_eager_calls_stop_compiling_for_each_shape():
    script = (
        "import mindspore as ms, ms_ops\n"
        "for size in range(1, 201):\n"
        "    x = ms.Tensor([1.0] * size)\n"
        "    assert ms_ops.masked_scale(x, x, 2).tolist() == [2] * size\n"
        "assert ms.grad(ms_ops.masked_scale)(x, x, 3).tolist() == [3] * size\n"
    )
    logging = os.environ | {"GLOG_v": "1"}
    log = subprocess.run([sys.executable, "-c", script], check=True, env=logging, capture_output=True).stderr
    assert binding._MOST_FIXED_SHAPES <= log.count(b"Run Op cache miss") < binding._MOST_FIXED_SHAPES + 5


@pytest.mark.cpu_device
def test_rank_zero_with_a_dynamic_rank_and_a_gradient(graph_mode):
    class Net(ms.nn.Cell):
        def construct(self, x, mask):
            return ms_ops.masked_scale(x, mask, 2)

    x, mask, dynamic = ms.Tensor(3.0), ms.Tensor(True), Net()
    dynamic.set_inputs(ms.Tensor(shape=None, dtype=x.dtype), ms.Tensor(shape=None, dtype=mask.dtype))
    for y, wanted in ((dynamic(x, mask), 6), (ms.grad(Net())(x, mask), 2)):
        assert isinstance(y, ms.Tensor) and y.shape == () and float(y) == wanted


@pytest.mark.cpu_device
@pytest.mark.parametrize("wait", [True, False])
def test_a_failed_launch_leaves_no_result_for_the_next_shape(wait, monkeypatch):
    monkeypatch.setattr(binding, "_MOST_FIXED_SHAPES", 0)

    def quantize(module, rows, last):
        arrays = np.float32(np.arange(rows * 38).reshape(rows, 38)), np.ones((1, 38), np.float32)
        convert = tensor if module is ms_ops else np.asarray
        return module.dynamic_quant(*map(convert, (*arrays, np.int32([last]))))[0]

    for rows in (400, 2, 900):
        with pytest.raises(RuntimeError, match="group_index"):
            y = quantize(ms_ops, 3, -1)
            (y if wait else quantize(ms_ops, rows, rows)).asnumpy()
        wanted = quantize(ms_ops.reference, rows, rows)
        np.testing.assert_array_equal(quantize(ms_ops, rows, rows).asnumpy(), wanted, strict=True)
    assert float(ms_ops.masked_scale(ms.Tensor(3.0), ms.Tensor(True), 7)) == 21
