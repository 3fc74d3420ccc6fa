import mindspore as ms
import numpy as np
import pytest
from mindspore import Tensor, mint, ops


def layer_norm(layer, x):
    centred = x - x.mean(-1, True)
    return centred * ops.rsqrt((centred * centred).mean(-1, True) + layer.eps) * layer.weight + layer.bias


def rms_norm(primitive, x, gamma):
    inverse = ops.rsqrt((x * x).mean(-1, True) + primitive.epsilon)
    return x * inverse * gamma, inverse


def index_add(x, dim, index, source):
    total = np.array(x.asnumpy())
    np.add.at(np.moveaxis(total, dim, 0), index.asnumpy(), np.moveaxis(source.asnumpy(), dim, 0))
    return x.copy_(Tensor(total))


def where(condition, *values, select=mint.where):
    return select(condition, *values) if values else tuple(map(Tensor, np.nonzero(condition.asnumpy())))


def batch_matmul(primitive, x, y, multiply=ops.BatchMatMul.__call__):
    """The CPU's does not broadcast."""
    return multiply(primitive, x, y.broadcast_to(x.shape[:-2] + y.shape[-2:]) + 0 if y.ndim < x.ndim else y)


def normal(x, mean=0, std=1):
    return x.copy_(ops.randn(x.shape, dtype=x.dtype) * std + mean)


def embedding(layer, ids):
    return ops.gather(layer.weight, ids, 0)


@pytest.fixture
def ascend_only_kernels(monkeypatch):
    """Stands in for the kernels that these libraries call, and that MindSpore lacks on the CPU."""
    functional = mint.nn.functional
    for owner, name, replacement in (
        (mint, "addmm", lambda bias, x, weight: ops.matmul(x, weight) + bias),
        (mint, "arange", lambda *ends, dtype=None: Tensor(np.arange(*map(int, ends)), dtype or ms.int64)),
        (mint, "repeat_interleave", lambda x, count, dim: ops.repeat_elements(x, count, dim)),
        (mint, "topk", lambda x, k, dim: ops.topk(x, k, dim)),
        (mint, "where", where),
        (mint.nn.Embedding, "construct", embedding),
        (mint.nn.LayerNorm, "construct", layer_norm),
        (functional, "gelu", ops.gelu),
        (functional, "one_hot", lambda ids, num_classes: ops.one_hot(ids, num_classes)),
        (ops.RmsNorm, "__call__", rms_norm),
        (ops.BatchMatMul, "__call__", batch_matmul),
        (Tensor, "normal_", normal),
        (Tensor, "clone", lambda x: x * 1),
        (Tensor, "index_add_", index_add),
    ):
        monkeypatch.setattr(owner, name, replacement)
