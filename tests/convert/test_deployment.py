import os
import socket
import subprocess
import sys
from pathlib import Path

import mindspore as ms
import numpy as np
import pytest

import ms_ops
from tests.networks import Net, normal, seeded

pytestmark = pytest.mark.cpu_device

SERVE = Path(__file__).with_name("serve.py")


def serve(net, row_counts, command, workers=1):
    inputs = {str(rows): normal(rows, 7).asnumpy() for rows in row_counts}
    np.savez("inputs.npz", **inputs)
    subprocess.run(command, check=True, timeout=600)
    outputs = [np.load(f"outputs_{rank}.npz") for rank in range(workers)]
    for name, x in inputs.items():
        for output in outputs:
            np.testing.assert_array_equal(output[name], net(ms.Tensor(x)).asnumpy())
    assert len({int(output["arr_0"]) for output in outputs} - {os.getpid()}) == workers


def test_a_mindir_runs_in_a_new_process(graph_mode):
    net = ms_ops.quantize(ms_ops.quantize(seeded(Net()), "w4a16", skip=["stem"]), "w8a8")
    ms.export(net, normal(6, 7), file_name="net", file_format="MINDIR")
    serve(net, [6], [sys.executable, SERVE, "mindir", "net.mindir"])


def test_a_mindir_with_a_dynamic_batch(graph_mode):
    net = ms_ops.quantize(ms_ops.quantize(seeded(Net()).stem, "w4a16", skip=["0"]), "w8a8")
    ms.export(net, ms.Tensor(shape=[None, 7], dtype=ms.float32), file_name="net", file_format="MINDIR")
    serve(net, [3, 5], [sys.executable, SERVE, "mindir", "net.mindir"])


@pytest.mark.slow
def test_two_workers_under_msrun(graph_mode, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)  # msrun starts `python`.
    net = ms_ops.quantize(seeded(Net()), "w8a8")
    ms_ops.save(net, "net.safetensors")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    msrun = [sys.executable, "-m", "mindspore.parallel.cluster.run", "--worker_num=2", "--local_worker_num=2"]
    msrun += ["--master_addr=127.0.0.1", f"--master_port={port}", "--join=True", "--bind_core=False"]
    serve(net, [6], [*msrun, SERVE, "worker", "net.safetensors"], workers=2)
