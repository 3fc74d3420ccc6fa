"""A graph for Ascend, exported and served on the stand-in with other paths."""

import shutil

import pytest

from tests.mindir.exported import FOLDER, relocated


@pytest.mark.slow
def test_it_gets_this_machines_adapter(python_on_standin, tmp_path):
    start = "import mindspore as ms, ms_ops; ms.set_device('Ascend'); ms.set_context(mode=ms.GRAPH_MODE)\n"
    start += "x, mask = ms.Tensor([1.0, 3.0]), ms.Tensor([True, False])\n"
    (tmp_path / "export.py").write_text(
        f"{start}class Net(ms.nn.Cell):\n"
        "    def construct(self, x, mask):\n"
        "        return ms_ops.masked_scale(x, mask, 2.0)\n"
        "ms.export(Net(), x, mask, file_name='net', file_format='MINDIR')\n"
    )
    done = python_on_standin("export.py", MS_COMPILER_CACHE_PATH=str(tmp_path / "cache"))
    assert done.returncode == 0, done.stderr[-3000:]
    shutil.rmtree(tmp_path / "cache")
    (tmp_path / "net.mindir").write_bytes(relocated(tmp_path / "net.mindir", FOLDER, "/elsewhere"))
    done = python_on_standin(
        "-c", f"{start}print(ms.nn.GraphCell(ms.load('net.mindir'))(x, mask).asnumpy().tolist())"
    )
    assert "[2.0, 0.0]" in done.stdout, done.stderr[-3000:]
