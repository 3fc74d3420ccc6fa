"""Measures the memory and time of converting and loading model folders. Exits with 1 if a target is missed.

python benchmarks/pretrained.py --gb 0.5 5
"""

import argparse
import contextlib
import io
import json
import multiprocessing
import re
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import mindspore as ms
import ml_dtypes
import numpy as np
from safetensors.numpy import save_file

import ms_ops
from ms_ops._tools import cli

WIDTH, GROUP, LAYERS_PER_SHARD = 4096, 128, 16
LAYER_MIB = WIDTH * WIDTH * 2 / 2**20  # In bfloat16.
MOST_SLOWDOWN = 1.5  # Of the CPU time for each layer, from the first size to any other.
# Each step's folder, and the scheme that it asks for.
STEPS = {
    "convert": ("float", "w4a16"),
    "load converted": ("converted", None),
    "load float as w4a16": ("float", "w4a16"),
    "load GPTQ act-order": ("gptq", None),
    "load AWQ": ("awq", None),
}


def write_folders(root: Path, layers: int) -> None:
    rng = np.random.default_rng(0)

    def words(*shape: int) -> np.ndarray:
        return rng.integers(-(2**31), 2**31, shape, np.int32)

    groups = {
        "qzeros": words(WIDTH // GROUP, WIDTH // 8),
        "scales": np.ones((WIDTH // GROUP, WIDTH), np.float16),
    }
    g_idx = (rng.permutation(WIDTH) // GROUP).astype(np.int32)
    formats = {
        "float": {"weight": rng.standard_normal((WIDTH, WIDTH), np.float32).astype(ml_dtypes.bfloat16)},
        "gptq": groups | {"qweight": words(WIDTH // 8, WIDTH), "g_idx": g_idx},
        "awq": groups | {"qweight": words(WIDTH, WIDTH // 8)},
    }
    for name, parts in formats.items():
        (root / name).mkdir()
        settings = None if name == "float" else {"quant_method": name, "bits": 4, "group_size": GROUP}
        (root / name / "config.json").write_text(json.dumps({"quantization_config": settings}))
        for first in range(0, layers, LAYERS_PER_SHARD):
            shard = range(first, min(first + LAYERS_PER_SHARD, layers))
            tensors = {f"{layer}.{part}": array for layer in shard for part, array in parts.items()}
            save_file(tensors, root / name / f"model-{first}.safetensors")


def status_mib(field: str) -> float:
    return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def measure(step: str, root: Path, layers: int) -> tuple[float, float, float, float]:
    """The peak above the process's baseline and its limit, in MiB, then the wall and CPU seconds."""
    folder, scheme = STEPS[step]
    baseline, start, cpu_start = status_mib("VmRSS"), time.perf_counter(), time.process_time()
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    if step == "convert":
        with contextlib.redirect_stdout(io.StringIO()):
            cli.main(["quantize", str(root / folder), str(root / "converted"), "--scheme", scheme])
        limit = 3 * LAYER_MIB
    else:
        with ms.nn.no_init_parameters():
            net = ms.nn.CellList(
                [ms.nn.Dense(WIDTH, WIDTH, has_bias=False, dtype=ms.bfloat16) for _ in range(layers)]
            )
        ms_ops.load_pretrained(net, root / folder, scheme)
        limit = sum(row.bytes for row in ms_ops.report(net).layers) / 2**20 + 2 * LAYER_MIB
    return status_mib("VmHWM") - baseline, limit, time.perf_counter() - start, time.process_time() - cpu_start


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gb", nargs="+", type=float, default=[0.5], help="sizes of the float model")
    parser.add_argument("--folder", help="where to write the models, which take twice that size")
    options = parser.parse_args()
    missed, first_rates = False, {}
    for gb in options.gb:
        layers = max(1, round(gb * 1e9 / 2**20 / LAYER_MIB))
        with tempfile.TemporaryDirectory(dir=options.folder) as root:
            write_folders(Path(root), layers)
            for step in STEPS:
                with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as new_process:
                    mib, limit, wall, cpu = new_process.submit(measure, step, Path(root), layers).result()
                is_met = mib < limit and cpu / layers < MOST_SLOWDOWN * first_rates.setdefault(
                    step, cpu / layers
                )
                missed |= not is_met
                print(
                    f"{'ok  ' if is_met else 'MISS'} {gb:g} GB, {step}: {mib:.0f} MiB, of under {limit:.0f}; "
                    f"{wall:.1f} s, {cpu:.1f} s of CPU",
                    flush=True,
                )
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
