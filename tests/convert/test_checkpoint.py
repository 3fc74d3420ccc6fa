import signal
import subprocess
import sys
from pathlib import Path

import mindspore as ms
import numpy as np
import pytest
import safetensors.numpy

import ms_ops
from tests.networks import SCHEMES, Net, normal, seeded

pytestmark = pytest.mark.cpu_device

VERSION_1 = Path(__file__).with_name("version_1.safetensors")
VERSION_1_OUTPUT = Path(__file__).with_name("version_1_output.txt")


def quantized(scheme="w8a8"):
    return ms_ops.quantize(seeded(Net()), scheme, skip=["head"], calibration=[normal(6, 7)])


def state(net):
    return {name: ms_ops.to_numpy(one).tobytes() for name, one in net.parameters_and_names()}


def rewrite(path, change):
    with safetensors.safe_open(path, "numpy") as file:
        metadata, arrays = file.metadata(), {name: file.get_tensor(name) for name in file.keys()}
    change(metadata, arrays)
    safetensors.numpy.save_file(arrays, path, metadata)


@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_reloaded_network_gives_identical_outputs(scheme, graph_mode, cpu_or_910b):
    net, fresh, x = quantized(scheme), Net(), normal(6, 7, seed=5)
    ms_ops.save(net, "net.safetensors")
    fresh(x)
    assert ms_ops.load(fresh, "net.safetensors") is fresh
    np.testing.assert_array_equal(fresh(x).asnumpy(), net(x).asnumpy())
    assert ms_ops.report(fresh) == ms_ops.report(net)


def test_bfloat16_buffers_and_a_bare_layer():
    def build(seed):
        layer = seeded(ms.nn.Dense(5, 3, dtype=ms.bfloat16), seed)
        holder = ms.nn.SequentialCell(layer)
        holder.register_buffer("steps", ms.Tensor([seed]))
        return holder

    net = ms_ops.quantize(build(1), "w4a16", 3)
    ms_ops.save(net, "net.safetensors")
    loaded = ms_ops.load(build(2), "net.safetensors")
    assert state(loaded) == state(net) and int(loaded.steps) == 1
    ms_ops.save(net[0], "layer.safetensors")
    assert state(ms_ops.load(build(2)[0], "layer.safetensors")) == state(net[0])


def test_a_version_1_file_still_loads():
    y = ms_ops.load(Net(), VERSION_1)(ms.Tensor(np.arange(28).reshape(4, 7) / 10 - 1, ms.float32))
    np.testing.assert_allclose(y.asnumpy(), np.loadtxt(VERSION_1_OUTPUT), atol=1e-5)


@pytest.mark.parametrize("scheme", SCHEMES)
def test_mindspores_own_checkpoints_work(scheme):
    net, other, x = quantized(scheme), ms_ops.quantize(Net(), scheme, skip=["head"]), normal(6, 7)
    ms.save_checkpoint(net, "net.ckpt")
    assert ms.load_param_into_net(other, ms.load_checkpoint("net.ckpt")) == ([], [])
    np.testing.assert_array_equal(other(x).asnumpy(), net(x).asnumpy())


def truncate(path):
    path.write_bytes(path.read_bytes()[:-10])


DAMAGE = {
    "is truncated": truncate,
    "or is not a safetensors file": lambda path: path.write_bytes(b""),
    "version 2, newer than": lambda path: rewrite(path, lambda metadata, _: metadata.update(version="2")),
    "was not written by ms_ops.save": lambda path: rewrite(path, lambda metadata, _: metadata.pop("format")),
    "is damaged": lambda path: rewrite(path, lambda metadata, _: metadata.update(layers="[1]")),
    "the file lacks head.bias": lambda path: rewrite(path, lambda _, arrays: arrays.pop("head.bias")),
    "the network lacks extra": lambda path: rewrite(path, lambda _, arrays: arrays.update(extra=np.ones(1))),
    r"stem.0.scale is float32 \[3\] in the file": lambda path: rewrite(
        path, lambda _, arrays: arrays.update({"stem.0.scale": np.ones(3, np.float32)})
    ),
    r"'stem.1' is \[8, 40\] in the file, and \[12, 40\]": lambda path: ms_ops.save(
        ms_ops.quantize(Net(8), "w8a8"), path
    ),
}


@pytest.mark.parametrize("words", DAMAGE)
def test_a_bad_file_is_named_and_leaves_the_network_untouched(words, tmp_path):
    path = tmp_path / "net.safetensors"
    ms_ops.save(quantized("w8a16"), path)
    DAMAGE[words](path)
    net = seeded(Net(), 7)
    before = state(net)
    with pytest.raises(ValueError, match=f"load: .*{words}"):
        ms_ops.load(net, path)
    assert state(net) == before


def test_bad_paths_and_networks(tmp_path):
    with pytest.raises(FileNotFoundError, match="load: missing is not a file"):
        ms_ops.load(Net(), "missing")
    with pytest.raises(FileNotFoundError, match="save: the folder .*missing does not exist"):
        ms_ops.save(Net(), "missing/net.safetensors")
    with pytest.raises(IsADirectoryError, match="is a folder"):
        ms_ops.save(Net(), tmp_path)
    with pytest.raises(ValueError, match="net is quantized already"):
        ms_ops.load(quantized(), VERSION_1)


def test_saving_again_keeps_the_files_permissions_and_leaves_nothing_else(tmp_path):
    path = tmp_path / "net.safetensors"
    ms_ops.save(Net(), path)
    path.chmod(0o640)
    ms_ops.save(Net(), path)
    assert path.stat().st_mode & 0o777 == 0o640 and list(tmp_path.iterdir()) == [path]


def test_killing_a_save_leaves_the_earlier_file_whole(tmp_path):
    path = tmp_path / "net.safetensors"
    ms_ops.save(quantized(), path)
    earlier = path.read_bytes()
    # The kernel kills the process in the middle of the write that passes the limit.
    script = (
        "import resource, signal, sys, mindspore as ms, ms_ops\n"
        "net = ms_ops.quantize(ms.nn.Dense(512, 512), 'w8a16')\n"
        "signal.signal(signal.SIGXFSZ, signal.SIG_DFL)\n"
        "resource.setrlimit(resource.RLIMIT_CORE, (0, 0))\n"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))\n"
        "ms_ops.save(net, sys.argv[1])\n"
    )
    killed = subprocess.run([sys.executable, "-c", script, path], capture_output=True)
    assert killed.returncode == -signal.SIGXFSZ
    assert path.read_bytes() == earlier
