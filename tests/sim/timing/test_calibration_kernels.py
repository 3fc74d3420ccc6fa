"""The calibration kernels compute what the published ones did, with every check on."""

import numpy as np
import pytest

from benchmarks.ascend import limit
from benchmarks.ascend.published_runs import MATMUL_WORKSPACE_BYTES, kernel, pack, runs

RUNS = {run.id: run for run in runs() + runs(cube=True)}


def launch(name, inputs, outputs, blocks, workspace=None, **changed):
    run = RUNS[name]
    tiling = pack(run.tiling | {field: [value] for field, value in changed.items()})
    kernel(run.kernel, run.soc).launch(inputs, outputs, block_dim=blocks, tiling=tiling, workspace=workspace)


def random(shape, dtype, seed=0):
    return np.random.default_rng(seed).standard_normal(shape).astype(dtype)


@pytest.mark.parametrize("name", ["add_a2_0", "add_a2_2", "add_a2_5", "add_a2_6", "add_950_4"])
def test_add(name):
    rows = 3 if name == "add_a2_0" else 19
    x, y = random((rows, 8192), np.float16), random((rows, 8192), np.float16, seed=1)
    z = np.empty_like(x)
    launch(name, [x, y], [z], 2, rows=rows)
    np.testing.assert_array_equal(z, x + y)


@pytest.mark.parametrize("name", ["gelu_950_0", "gelu_950_1"])
def test_gelu(name):
    x = random((12, 8192), np.float32)
    y = np.empty_like(x)
    launch(name, [x], [y], 4, rows=12)
    np.testing.assert_allclose(y, x / (1 + np.exp(-1.595769 * (x + 0.044715 * x**3))), rtol=1e-5)


@pytest.mark.parametrize("name", ["nd2nz_a2_144", "nd2nz_a2_145"])
def test_nd_to_nz(name):
    x = random((304, 2048), np.float16)
    y = np.empty((2048 // 16, 304, 16), np.float16)
    launch(name, [x], [y], 16, rows=304, columns=2048)
    np.testing.assert_array_equal(y, x.reshape(304, -1, 16).transpose(1, 0, 2))


@pytest.mark.parametrize(("read_lines", "written_lines"), [(1000, 1000), (1000, 333), (250, 1001), (1, 3)])
def test_the_plain_copy_fills_its_output_from_its_input(read_lines, written_lines):
    x = np.repeat(np.arange(1, read_lines + 1, dtype=np.int32), 128)
    y = np.zeros(written_lines * 128, np.int32)
    tiling = limit.tiling("ascend910b", x.nbytes, y.nbytes, bypass_l2=True)
    kernel("plain_copy", "ascend910b").launch([x], [y], block_dim=min(3, read_lines), tiling=pack(tiling))
    assert np.isin(y, x).all()
    if written_lines >= read_lines:
        assert np.isin(x, y).all()


@pytest.mark.parametrize(
    ("name", "dtype", "result"),
    [
        ("basic_a2_8192x8192x8192", np.float16, np.float16),
        ("gelu_cube_950_8192x8192x8192", np.float16, np.float32),
        ("tuning_1x5120x768", np.float32, np.float32),
        ("mixed_512x1024x4096", np.int8, np.float16),
    ],
)
def test_matmul(name, dtype, result):
    a, b = (np.rint(random((lines, 560), np.float32, lines)).astype(dtype) for lines in (400, 272))
    y = np.empty((400, 272), result)
    launch(name, [a, b], [y], 2, MATMUL_WORKSPACE_BYTES, rows=400, depth=560, columns=272)
    np.testing.assert_array_equal(y, a.astype(float) @ b.T / (32 if dtype == np.int8 else 1))
