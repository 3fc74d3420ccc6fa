"""What the deployment tests run in other processes: `serve.py mindir FILE` or `serve.py worker FILE`."""

import os
import sys

import mindspore as ms
import numpy as np

kind, path = sys.argv[1:]
ms.set_context(mode=ms.GRAPH_MODE)
inputs = np.load("inputs.npz")
if kind == "mindir":  # Without importing ms_ops: the file names the library.
    net, rank = ms.nn.GraphCell(ms.load(path)), 0
else:
    from mindspore.communication import get_group_size, get_rank, init

    import ms_ops
    from tests.networks import Net

    init("mccl")
    assert get_group_size() == 2
    net, rank = ms_ops.load(Net(), path), get_rank()
np.savez(
    f"outputs_{rank}.npz", os.getpid(), **{name: net(ms.Tensor(inputs[name])).asnumpy() for name in inputs}
)
