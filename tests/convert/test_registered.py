"""Registered layer types. tests/libraries checks the same registrations against the real libraries."""

import subprocess
import sys
from types import SimpleNamespace

import mindspore as ms
import numpy as np
import pytest
from mindspore import nn, ops

import ms_ops
from tests.networks import normal, relative_error, seeded

pytestmark = pytest.mark.cpu_device


class Projection(nn.Cell):
    def __init__(self, inputs=32, outputs=6):
        super().__init__()
        self.kernel, self.shift = ms.Parameter(ops.zeros((inputs, outputs))), ms.Parameter(ops.zeros(outputs))
        self.gains = ms.Tensor(np.geomspace(1, 100, inputs), ms.float32)
        self.is_exact = False

    def construct(self, x, sign=1):
        return sign * ((x * self.gains) @ self.kernel + self.shift)


def projection(self, x, sign=1):
    return sign * self.multiply(x * self.gains, self.shift)


ms_ops.register_layer(Projection, projection, "kernel", True, lambda one: "it is exact" * one.is_exact)


@pytest.mark.parametrize("outputs", [6, 32])
def test_a_registered_layer_is_quantized_saved_and_loaded(outputs, eager_or_graph):
    layer, x = seeded(Projection(32, outputs)), normal(40, 32)
    exact, kernel = layer(x, -1), layer.kernel.asnumpy().copy()
    net = ms_ops.quantize(eager_or_graph(layer), "w8a8", calibration=[(x, -1)])
    assert isinstance(layer, Projection) and 0 < relative_error(net(x, -1), exact) < 0.02
    assert relative_error(layer.kernel, kernel) < 0.05
    factors = layer.smooth_scales.asnumpy()
    assert factors[0] > 5 * factors[-1]  # Calibration saw what is multiplied, not what is passed.
    with pytest.raises(TypeError, match="weight cannot be changed"):
        layer.kernel = ms.Parameter(kernel)

    ms_ops.save(net, "net.safetensors")
    served = ms_ops.load(eager_or_graph(Projection(32, outputs)), "net.safetensors")
    assert served(x, -1).tolist() == net(x, -1).tolist()


def test_some_registered_layers_stay_float():
    class Renamed(Projection):
        pass

    class Changed(Projection):
        def construct(self, x):
            return x @ self.kernel

    net = nn.CellDict({"renamed": Renamed(), "changed": Changed(), "exact": Projection()})
    net["exact"].is_exact = True
    skipped = ms_ops.report(ms_ops.quantize(net, "w4a16")).skipped
    assert skipped == {"changed": "Changed has its own construct", "exact": "it is exact"}
    assert isinstance(net["renamed"], Renamed) and net["renamed"](normal(2, 32)).shape == (2, 6)


@pytest.mark.parametrize(
    "arguments, kind, words",
    [
        (("Projection", projection), TypeError, "it must be a subclass of nn.Cell"),
        ((nn.Dense, projection), ValueError, "layer_type is Dense"),
        ((Projection, lambda layer, x: x), TypeError, "first parameter is named self"),
        ((Projection, projection, "kernel", "yes"), TypeError, "transposed is 'yes'"),
    ],
)
def test_a_bad_registration_is_refused(arguments, kind, words):
    with pytest.raises(kind, match=words):
        ms_ops.register_layer(*arguments)


MODULE = SimpleNamespace(
    UnquantizedLinearMethod=type("UnquantizedLinearMethod", (), {}),
    gather_from_model_parallel_region=lambda y, group: ops.cat([y, y], -1),
    scatter_to_model_parallel_region=lambda x, group: x,
    reduce_from_model_parallel_region=lambda y, group: 2 * y,
)
PARALLEL = dict(transpose_b=True, compute_dtype=ms.float32, skip_bias_add=False)
INFERENCE = PARALLEL | dict(quant_method=MODULE.UnquantizedLinearMethod(), delay_allreduce=False)
INFERENCE |= dict(tp_group=SimpleNamespace(size=2, rank=1), gather_output=True, input_is_parallel=False)
TRAINING = PARALLEL | dict(config=SimpleNamespace(tensor_model_parallel_size=1))
LINEAR = dict(transpose_b=False, dtype=ms.float16, has_bias=True, expert_flag=False)
LINEAR |= dict(activation_flag=True, activation=ops.relu)
CORE = "mindformers.parallel_core.{}.tensor_parallel.layers.{}ParallelLinear"
KNOWN = {
    "mindone.transformers.mindspore_utils.Conv1D": ({}, lambda x, w, b: x @ w + b),
    "mindformers.modules.layers.Linear": (LINEAR, lambda x, w, b: np.maximum(x @ w + b, 0)),
    CORE.format("inference", "Column"): (INFERENCE, lambda x, w, b: np.tile(x @ w.T + b, 2)),
    CORE.format("inference", "Row"): (INFERENCE, lambda x, w, b: 2 * x @ w.T),
    CORE.format("training_graph", "Column"): (TRAINING, lambda x, w, b: x @ w.T + b),
    CORE.format("training_graph", "Row"): (TRAINING, lambda x, w, b: x @ w.T + b),
}


def stand_in(name, monkeypatch, **attributes):
    """A cell that has a library type's name and attributes."""
    module, _, own_name = name.rpartition(".")
    monkeypatch.setitem(sys.modules, module, MODULE)
    layer = type(own_name, (nn.Cell,), {"__module__": module})()
    for key, value in attributes.items():
        setattr(layer, key, ms.Parameter(value) if isinstance(value, ms.Tensor) else value)
    return layer


@pytest.mark.parametrize("name", KNOWN)
def test_a_librarys_layer_is_known_by_its_name(name, monkeypatch):
    (attributes, formula), x, weight, bias = KNOWN[name], normal(3, 16), normal(16, 16, seed=2), normal(16)
    exact = formula(x.asnumpy(), weight.asnumpy(), bias.asnumpy())
    got = ms_ops.quantize(stand_in(name, monkeypatch, weight=weight, bias=bias, **attributes), "w8a16")(x)
    assert 0 < relative_error(got[0] if "training" in name else got, exact) < 0.01


def test_mindformers_embedding_shares_its_codes_with_the_head(monkeypatch):
    table, name = normal(9, 16), "mindformers.models.llama.llama_layer.LlamaEmbedding"
    embedding = stand_in(name, monkeypatch, embedding_weight=table, rmsnorm_compute_2d=False)
    net = nn.CellDict({"embedding": embedding, "head": nn.Dense(16, 9)})
    net["head"].weight, exact = embedding.embedding_weight, table.asnumpy()[[[1, 8]]]
    ms_ops.quantize(net, "w4a16")
    assert net["head"].codes is embedding.codes
    assert 0 < relative_error(embedding(ms.Tensor([[1, 8]])), exact) < 0.01


def test_a_layer_that_the_compiler_splits_stays_float(monkeypatch):
    attributes = TRAINING | dict(config=SimpleNamespace(tensor_model_parallel_size=2), weight=normal(4, 4))
    with pytest.raises(ValueError, match="stays float, as MindSpore's compiler splits it over devices"):
        ms_ops.quantize(stand_in(CORE.format("training_graph", "Row"), monkeypatch, **attributes), "w8a16")


@pytest.mark.slow
def test_no_library_is_imported():
    script = (
        "import sys, mindspore as ms, ms_ops; ms_ops.quantize(ms.nn.Dense(4, 4), 'w8a16');"
        "print({'mindone', 'mindformers'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
