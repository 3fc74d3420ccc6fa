import os
import signal
import subprocess
import sys
from pathlib import Path

import mindspore as ms
import numpy as np
import pytest
import safetensors.numpy

import ms_ops
from tests.networks import SCHEMES, Cached, Net, normal, relative_error, seeded

pytestmark = pytest.mark.cpu_device

RELEASED = Path(__file__).with_name("version_1")  # Files as the first release wrote them.
VERSION_1, VERSION_1_OUTPUT = RELEASED / "net.safetensors", RELEASED / "net_output.txt"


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
@pytest.mark.slow_with("ascend910b")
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


def test_a_version_1_file_still_loads(cpu_or_910b):
    net = ms_ops.load(Net(), VERSION_1)
    y = net(ms.Tensor(np.arange(28).reshape(4, 7) / 10 - 1, ms.float32))
    # The release multiplied in float32, and quant_matmul rounds x to 16 bits.
    atol = 5e-4 if cpu_or_910b.name == "cpu" else 1e-4
    np.testing.assert_allclose(y.asnumpy(), np.loadtxt(VERSION_1_OUTPUT), atol=atol)
    stored = safetensors.numpy.load_file(VERSION_1)
    assert {name: array.tobytes() for name, array in stored.items()}.items() <= state(net).items()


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
    "version 3, newer than": lambda path: rewrite(path, lambda metadata, _: metadata.update(version="3")),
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
    assert all(path.name in one.name for one in tmp_path.iterdir())


@pytest.mark.parametrize("unnamed_files", [True, False])
def test_any_legal_name_works(unnamed_files, tmp_path, monkeypatch):
    if not unnamed_files:
        monkeypatch.setattr(os, "O_TMPFILE", os.O_DIRECTORY)  # As a kernel without them answers.
    path, net = tmp_path / ("\u6a21" * 80 + ".safetensors"), quantized()
    ms_ops.save(net, path)
    assert state(ms_ops.load(Net(), path)) == state(net) and list(tmp_path.iterdir()) == [path]


def test_a_pipe_is_not_replaced(tmp_path):
    os.mkfifo("pipe")
    os.symlink("pipe", "link")
    for name in ("pipe", "link"):
        with pytest.raises(OSError, match="is a pipe, a socket or a device"):
            ms_ops.save(Net(), name)
    assert Path("pipe").is_fifo()


def test_the_library_reads_every_dtype_that_we_write():
    values = {
        name: np.arange(3).astype(name) for name in ("bool", "uint8", "int16", "float16", "int64", "float64")
    }
    values |= {"scalar": np.array(2, np.float32), "empty": np.ones((0, 2), np.float32)}
    holder = ms.nn.Cell()
    for name, array in values.items():
        holder.register_buffer(f"as_{name}", ms.Tensor(array))
    ms_ops.save(holder, "net.safetensors")
    read = safetensors.numpy.load_file("net.safetensors")
    for name, array in values.items():
        np.testing.assert_array_equal(read[f"as_{name}"], array, strict=True)


def interrupted(call, line):
    """Raises KeyboardInterrupt at that line of ours. Tells whether the call got so far."""
    lines = iter(range(line))

    def trace(frame, event, _):
        if event == "line" and next(lines, None) is None:
            raise KeyboardInterrupt
        return trace if Path(frame.f_code.co_filename).name in ("change.py", "_quantized.py") else None

    sys.settrace(trace)
    try:
        call()
    except KeyboardInterrupt:
        return True
    finally:
        sys.settrace(None)
    return False


def test_an_interrupted_load_changes_all_or_nothing():
    def build(seed):
        return seeded(ms.nn.SequentialCell(ms.nn.Dense(4, 4), ms.nn.Dense(4, 4)), seed)

    saved, x, outcomes = ms_ops.quantize(build(0), "w8a8"), normal(2, 4), set()
    ms_ops.save(saved, "net.safetensors")
    known = [(state(one), one(x).tolist(), ms_ops.report(one)) for one in (build(1), saved)]
    for line in range(0, 1000, 7):
        net = build(1)
        if not interrupted(lambda net=net: ms_ops.load(net, "net.safetensors"), line):
            break
        outcomes.add(known.index((state(net), net(x).tolist(), ms_ops.report(net))))
    assert outcomes == {0, 1}


def test_no_checkpoint_holds_the_cache(eager_or_graph):
    net, x, positions = ms_ops.quantize(seeded(Cached()), "w8a8"), normal(1, 2, 64), ms.Tensor([0, 1])
    net.register_buffer("scratch", normal(3), persistent=False)
    y = net(x, positions).asnumpy()
    ms_ops.save(net, "net.safetensors")
    ms.save_checkpoint(net, "net.ckpt")
    for saved in (safetensors.numpy.load_file("net.safetensors"), ms.load_checkpoint("net.ckpt")):
        assert all(name.startswith("project.") for name in saved)
    larger = Cached(2, 9)
    larger(normal(2, 1, 64), ms.Tensor([3]))
    got = eager_or_graph(ms_ops.load(larger, "net.safetensors"))(x.tile((2, 1, 1)), positions).asnumpy()
    np.testing.assert_array_equal(got[1:, :, :4], y)


def assert_released_output(layer, name, x):
    assert relative_error(layer(x), np.load(RELEASED / "outputs.npz")[name]) < (
        1e-3 if name == "cast" else 1e-4
    )


def test_released_files_with_a_cache_or_narrowed_scales_load():
    net = ms_ops.load(Cached(2, 9), RELEASED / "cached_w8a8.safetensors")
    assert_released_output(net.project, "w8a8", normal(1, 2, 64))
    assert not net.cache.keys.scale.asnumpy().any()
    block = ms_ops.nn.HyperConnection(ms.nn.Dense(8, 8), 8, 2).to(dtype=ms.float16)
    ms_ops.load(block, RELEASED / "cast_to_float16.safetensors")
    assert_released_output(block.sublayer, "cast", normal(2, 8).half())


@pytest.mark.parametrize("scheme", ["w8a16", "w4a16", "w8a8"])
def test_a_released_ckpt_loads(scheme, eager_or_graph):
    net = ms_ops.quantize(Cached(2, 9), scheme)
    ms.load_param_into_net(net, ms.load_checkpoint(str(RELEASED / f"cached_{scheme}.ckpt")))
    assert_released_output(eager_or_graph(net.project), scheme, normal(1, 2, 64))


@pytest.mark.parametrize(
    "saved, built",
    [
        (("w8a8", None), ("w8a16", None)),
        (("w8a16", None), ("w8a8", None)),
        (("w4a16", 32), ("w4a16", 48)),
        (("w8a16", 48), ("w8a16", 32)),
    ],
)
def test_a_ckpt_of_another_scheme_is_refused(saved, built):
    source, net = (ms_ops.quantize(seeded(Cached(), len(one[0])), *one) for one in (saved, built))
    ms.save_checkpoint(source, "net.ckpt")
    before = state(net)
    words = f"project.scheme_mark: the checkpoint holds {saved[0]} in groups of {saved[1] or 64}"
    with pytest.raises(ValueError, match=words):
        ms.load_param_into_net(net, ms.load_checkpoint("net.ckpt"))
    assert state(net) == before
    with pytest.raises(RuntimeError, match=words):
        net.load_state_dict(source.state_dict())


def test_a_released_w8a8_ckpt_is_refused_by_a_w8a16_network():
    with pytest.raises(RuntimeError, match="project.smooth_scales .* same shape"):
        ms.load_param_into_net(
            ms_ops.quantize(Cached(), "w8a16"), ms.load_checkpoint(str(RELEASED / "cached_w8a8.ckpt"))
        )


def test_a_changed_byte_is_noticed_wherever_it_is(tmp_path):
    def build():
        return ms.nn.Dense(6, 2)

    path = tmp_path / "net.safetensors"
    ms_ops.save(ms_ops.quantize(build(), "w4a8", 4), path)
    whole, net = path.read_bytes(), build()
    for place in range(len(whole)):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :])
        with pytest.raises(ValueError, match="load: .*net.safetensors"):
            ms_ops.load(net, path)


def test_a_version_2_file_loads():
    net = ms_ops.load(Net(), RELEASED.with_name("version_2") / "net.safetensors")
    assert {row.scheme for row in ms_ops.report(net).layers} == {"w4a16", "w8a8"}
    assert net.stem[1].scale.dtype == ms.float16
    assert (
        relative_error(net(normal(4, 7)), np.loadtxt(RELEASED.with_name("version_2") / "net_output.txt"))
        < 1e-4
    )


def test_a_released_ckpt_keeps_its_float32_scales():
    net, saved = ms_ops.quantize(Cached(), "w4a16"), ms.load_checkpoint(str(RELEASED / "cached_w4a16.ckpt"))
    ms.load_param_into_net(net, saved)
    for name in ("scale", "offset"):
        np.testing.assert_array_equal(
            getattr(net.project, name).asnumpy(), saved[f"project.{name}"].asnumpy(), strict=True
        )
