"""Small seeded networks for the tests of the layers."""

import mindspore as ms
import numpy as np
from mindspore import mint, nn, ops
from mindspore.graph.api import _cell_graph_executor
from mindspore.train.anf_ir_pb2 import ModelProto

import ms_ops
from tests.backends import tensor

SCHEMES = ("w8a16", "w4a16", "w8a8", "w4a8")


def seeded(net, seed=0):
    rng = np.random.default_rng(seed)
    for _, parameter in net.parameters_and_names():
        if isinstance(parameter, ms_ops.nn.StateParameter):
            continue
        values = rng.standard_normal(parameter.shape) / np.sqrt(parameter.shape[-1])
        parameter.set_data(ms.Tensor(values, ms.float32).astype(parameter.dtype))
    return net


def normal(*shape, seed=1):
    return tensor(np.random.default_rng(seed).standard_normal(shape, np.float32))


def relative_error(got, exact):
    got, exact = (ms_ops.to_numpy(one) if isinstance(one, ms.Tensor) else one for one in (got, exact))
    assert got.shape == exact.shape
    return np.linalg.norm(got.astype(float) - exact.astype(float)) / np.linalg.norm(exact.astype(float))


def kernels_of(net, *inputs):
    """The operators of the network's compiled graph, without those that compute nothing."""
    net.compile(*inputs)
    proto = _cell_graph_executor._get_func_graph_proto(net, next(iter(net.compile_cache)), "anf_ir")
    names = [node.op_type for node in ModelProto.FromString(proto).graph.node]
    return [
        name for name in names if name not in ("Load", "UpdateState", "Depend", "MakeTuple", "TupleGetItem")
    ]


class Net(nn.Cell):
    """Dense layers in each kind of container, and experts."""

    def __init__(self, width=12):
        super().__init__()
        self.stem = nn.SequentialCell(
            nn.Dense(7, 40, activation="relu"), mint.nn.Linear(40, width, bias=False)
        )
        self.blocks = nn.CellList([nn.Dense(width, width), nn.Dense(width, width)])
        self.experts = ms_ops.nn.Experts(3, width, 6)
        self.head = nn.Dense(width, 5)

    def construct(self, x):
        x = self.stem(x)
        for block in self.blocks:
            x = x + block(x)
        ids = (ops.arange(x.shape[0]) % 2 * 2).reshape(-1, 1)
        return self.head(x + self.experts(x, ids, ops.ones((x.shape[0], 1))))


class Cached(nn.Cell):
    """A projection whose output goes through a KV cache."""

    def __init__(self, batch=1, max_length=4):
        super().__init__()
        self.project = nn.Dense(64, 8)
        self.cache = ms_ops.nn.QuantKVCache(batch, 1, max_length, 8)

    def construct(self, x, positions):
        key = self.project(x).expand_dims(1)
        return self.cache(key, key, positions)[0]


class Language(nn.Cell):
    def __init__(self, tied=True):
        super().__init__()
        self.table, self.body, self.out = (
            nn.Embedding(20, 32),
            nn.Dense(32, 32),
            nn.Dense(32, 20, has_bias=False),
        )
        if tied:
            self.out.weight = self.table.embedding_table

    def construct(self, tokens):
        return self.out(self.body(self.table(tokens)))
