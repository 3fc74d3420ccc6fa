"""The built-in operators that the layers choose on Ascend. They cannot run here, so this reads the graphs."""

import re
from pathlib import Path

import mindspore as ms
import numpy as np
import pytest
from mindspore.graph.api import _frontend_compile, dump_func_graph

import ms_ops
from ms_ops._runtime import builtin
from ms_ops._runtime.folding import folded
from tests.backends import tensor
from tests.networks import normal

pytestmark = pytest.mark.cpu_device

PLUGIN = Path(ms.__file__).parent / "lib/plugin/libmindspore_ops_ascend.so"


@pytest.mark.skipif(not PLUGIN.exists(), reason="this MindSpore has no Ascend plugin")
def test_each_indexing_operator_has_an_aclnn_kernel(unchecked_indices, monkeypatch):
    monkeypatch.setattr(builtin, "_uses_aclnn", folded(lambda given: True))
    monkeypatch.setenv("MS_DEV_PRECOMPILE_ONLY", "1")
    experts, key = ms_ops.nn.Experts(3, 4, 2), normal(2, 2, 1, 4)
    graphs = [
        _frontend_compile(experts)(normal(5, 4), tensor(np.zeros((5, 2), np.int64)), normal(5, 2)),
        _frontend_compile(ms_ops.nn.QuantKVCache(2, 2, 5, 4))(key, key, tensor(np.int64([1]))),
        _frontend_compile(ms_ops.nn.HyperConnection(ms.nn.ReLU(), 4, 2))(normal(3, 2, 4)),
    ]
    text = "".join(dump_func_graph(graph.func_graph) for graph in graphs)
    used = set(re.findall(r"= (?:PrimFunc_)?(\w*(?:Gather|Scatter|Segment|Index|Cum|Sum|ange)\w*)\(", text))
    kernels = {
        name.decode() for name in re.findall(rb"6kernel\w*?\d+([A-Z]\w*)AscendE\0", PLUGIN.read_bytes())
    }
    assert {"IndexSelect", "InplaceIndexPut"} <= used <= kernels
