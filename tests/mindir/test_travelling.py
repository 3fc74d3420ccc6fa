"""A graph that was exported where ms_ops had another path."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import mindspore as ms
import numpy as np
import pytest
from mindspore.train import serialization

import ms_ops
from tests.mindir.exported import FOLDER, HERE, relocated
from tests.networks import normal, seeded

pytestmark = pytest.mark.cpu_device

KEY = b"0123456789abcdef"
ELSEWHERE = "/no such folder/ms_ops"


def exported(**options):
    net = ms_ops.quantize(seeded(ms.nn.Dense(64, 40)), "w4a8")
    ms.export(
        net, ms.Tensor(shape=[None, 64], dtype=ms.float32), file_name="net", file_format="MINDIR", **options
    )
    return net


def assert_serves(net, name, **options):
    x = normal(3, 64)
    np.testing.assert_array_equal(ms.nn.GraphCell(ms.load(name, **options))(x).asnumpy(), net(x).asnumpy())


@pytest.mark.parametrize("is_writable", [True, False])
def test_one_whose_parameters_are_in_other_files(is_writable, graph_mode, monkeypatch):
    monkeypatch.setattr(serialization, "TOTAL_SAVE", 0)  # As for a model of over 1 GB.
    net, file = exported(), Path("net_graph.mindir")
    file.write_bytes(moved := relocated(file, FOLDER, ELSEWHERE))
    before = set(Path().iterdir())
    if not is_writable:  # Root may write anywhere.
        monkeypatch.setattr(os, "access", lambda *arguments: False)
    assert_serves(net, file.name)
    assert file.read_bytes() == moved and set(Path().iterdir()) == before


@pytest.mark.parametrize("mode", ["AES-GCM", "a function"])
def test_an_encrypted_one(mode, graph_mode):
    net, file = exported(), Path("net.mindir")
    content = relocated(file, FOLDER, ELSEWHERE)
    if mode == "a function":
        file.write_bytes(content[::-1])
        assert_serves(net, file.name, dec_key=KEY, dec_mode=lambda name, key: Path(name).read_bytes()[::-1])
    else:
        file.write_bytes(serialization._encrypt(content, len(content), KEY, len(KEY), mode))
        assert_serves(net, file.name, dec_key=KEY, dec_mode=mode)


@pytest.mark.parametrize(
    "entry, words", [(":MsOpsNewer", "MsOpsNewer.*upgrade ms_ops"), (":aclnnMsOps", "exported for Ascend")]
)
def test_one_that_cannot_run_here_is_refused(entry, words):
    Path("net.mindir").write_bytes(relocated(HERE / "static.mindir", ":MsOps", entry))
    with pytest.raises(RuntimeError, match=words):
        ms.load("net.mindir")


def test_other_files_are_left_to_mindspore():
    for content in (b"", (HERE / "static.mindir").read_bytes()[:-9]):
        Path("net.mindir").write_bytes(content)
        with pytest.raises(RuntimeError, match="Load MindIR failed"):
            ms.load("net.mindir")


@pytest.mark.slow
def test_one_from_an_installation_that_is_gone(graph_mode, tmp_path):
    for name in ("ms_ops", "sim"):
        shutil.copytree(Path(FOLDER).with_name(name), tmp_path / "there" / name)
    script = "from tests.mindir.test_travelling import *; exported(); print(FOLDER)"
    paths = f"import sys; sys.path[:0] = {[str(tmp_path / 'there'), str(HERE.parents[1])]}; "
    done = subprocess.run([sys.executable, "-c", paths + script], capture_output=True, text=True, check=True)
    assert done.stdout.strip() == str(tmp_path / "there/ms_ops")
    shutil.rmtree(tmp_path / "there")
    assert_serves(ms_ops.quantize(seeded(ms.nn.Dense(64, 40)), "w4a8"), "net.mindir")
