"""Measures how far the process grows, and exits with 1 if a target is missed.

python benchmarks/memory.py
"""

import argparse
import functools
import multiprocessing
import re
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import mindspore as ms
import numpy as np
import psutil

import ms_ops

SHAPES = 20_000
# Calls that go through MindSpore's own operators take up to 20 ms each. A kernel kept for each of these
# shapes would still come to twice the limit.
FEWER_SHAPES = dict.fromkeys(("pack_int4", "anti_quant_gradient", "masked_scale_gradient"), 2_000)
MOST_MIB_FOR_SHAPES = 50
LARGEST_LAYER_MIB = 128
CORRELATIONS_MIB = 4096**2 * 4 / 2**20  # Of one layer. Error feedback holds them and their factor.
MOST_MIB_AFTER_CALIBRATION = 40


def ones(*shape: int, dtype: type = np.float32) -> ms.Tensor:
    return ms.Tensor(np.ones(shape, dtype))


def streams(rows: int, columns: int) -> tuple[ms.Tensor, ...]:
    return ones(rows, columns), ones(rows, 2, columns), ones(rows, 2), ones(rows, 2, 2)


def weights(rows: int, columns: int) -> tuple[ms.Tensor, ...]:
    return ones(rows, columns, dtype=np.int8), ones(1, columns), ones(1, columns)


EAGER_CALLS: dict[str, Callable[[int, int], Any]] = {
    "dynamic_quant": lambda *shape: ms_ops.dynamic_quant(ones(*shape))[0],
    "anti_quant": lambda *shape: ms_ops.anti_quant(*weights(*shape)),
    "dequantize": lambda *shape: ms_ops.dequantize(ones(*shape, dtype=np.int8), -1, 1),
    "masked_scale": lambda *shape: ms_ops.masked_scale(ones(*shape), ones(*shape), 2),
    "hc_post": lambda *shape: ms_ops.hc_post(*streams(*shape)),
    "pack_int4": lambda *shape: ms_ops.pack_int4(ones(*shape, dtype=np.int8)),
    "anti_quant_gradient": lambda *shape: ms.grad(ms_ops.anti_quant, (1, 2))(*weights(*shape))[0],
    "masked_scale_gradient": lambda *shape: ms.grad(ms_ops.masked_scale)(ones(*shape), ones(*shape), 2),
}


def resident_mib() -> float:
    return psutil.Process().memory_info().rss / 2**20


def growth_over_shapes(name: str) -> float:
    call, most_rows = EAGER_CALLS[name], FEWER_SHAPES.get(name, SHAPES) // 100
    call(most_rows, 200).asnumpy()  # The largest first, so that MindSpore's memory pool is full-grown.
    before = resident_mib()
    for rows in range(1, 1 + most_rows):
        for columns in range(2, 202, 2):
            result = call(rows, columns)
        result.asnumpy()  # Waits for the calls that are queued.
    return resident_mib() - before


def peak_of_quantize(scheme: str, dtype: Any, layers: int) -> float:
    """Above the float network, with calibration."""
    width = LARGEST_LAYER_MIB * 2**20 // 4096 // ms.Tensor(0, dtype).itemsize
    net = ms.nn.CellList([ms.nn.Dense(4096, width, "ones", dtype=dtype) for _ in range(layers)])
    batches = [ms.Tensor(np.ones((16, 4096)), dtype)] if dtype == ms.float32 else None
    net.construct = lambda x: [layer(x) for layer in net]
    for batch in batches or ():
        net(batch)[-1].asnumpy()  # What a float call takes is not quantize's.
    before = resident_mib()
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    ms_ops.quantize(net, scheme, calibration=batches)
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024 - before


def left_by_calibration(scheme: str) -> float:
    """Beyond the quantized network. Each batch's activations take about 200 MiB."""

    def quantized(batches: Any) -> ms.nn.Cell:
        blocks = [
            ms.nn.SequentialCell(ms.nn.Dense(128, 2048, activation="relu"), ms.nn.Dense(2048, 128))
            for _ in range(3)
        ]
        return ms_ops.quantize(ms.nn.SequentialCell(blocks), scheme, calibration=batches)

    random = np.random.default_rng(0)
    quantized([ms.Tensor(random.standard_normal((4, 128), np.float32))])  # Loads the code that it needs.
    before = resident_mib()
    net = quantized([ms.Tensor(random.standard_normal((8192, 128), np.float32))])
    return resident_mib() - before - sum(one.nbytes for one in net.get_parameters()) / 2**20


# By name: what gives the figure in MiB, and the figure that it must stay under.
TARGETS: dict[str, tuple[Callable[[], float], float]] = {
    name: (functools.partial(growth_over_shapes, name), MOST_MIB_FOR_SHAPES) for name in EAGER_CALLS
} | {
    f"quantize_{scheme}": (
        functools.partial(peak_of_quantize, scheme, dtype, layers),
        1.5 * LARGEST_LAYER_MIB + (2 * CORRELATIONS_MIB if scheme == "w4a16" else 0),
    )
    for scheme, dtype, layers in (
        ("w8a16", ms.bfloat16, 8),
        ("w4a16", ms.float32, 1),
        ("w8a8", ms.float32, 8),
    )
}
TARGETS |= {
    f"calibration_{scheme}": (functools.partial(left_by_calibration, scheme), MOST_MIB_AFTER_CALIBRATION)
    for scheme in ("w8a8", "w4a16")
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=TARGETS, default=list(TARGETS))
    missed = False
    for name in parser.parse_args().only:
        measure, limit = TARGETS[name]
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as new_process:
            mib = new_process.submit(measure).result()
        print(f"{'ok  ' if mib < limit else 'MISS'} {name}: {mib:.1f} MiB, of under {limit:g}", flush=True)
        missed |= mib >= limit
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
