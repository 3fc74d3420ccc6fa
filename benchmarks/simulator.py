"""How long the simulator itself takes: each operator with every check on, and timed without its data."""

import argparse
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ms_ops._core import chips
from ms_ops._core.dtypes import DTYPES
from ms_ops._core.shape import Spec
from ms_ops.sim import _operators

CHECKED_SIZE, CHECKED_TARGET_S = 4096, 5.0
TIMED_SIZE, TIMED_TARGET_S = 8192, 20.0
STREAMS = 4
PER_TOKEN = 1

Case = tuple[str, list[Spec], list[Any]]


def cases(size: int) -> dict[str, Case]:
    """Each operator's main output is [size, size]."""
    square, one = (size, size), Spec("float32", (1,))
    half, int8 = DTYPES.index("float16"), DTYPES.index("int8")
    tokens = size // STREAMS
    quant_inputs = [Spec("float16", square), Spec("float16", (1,)), Spec("int32", (1,))]
    streams = [(tokens, size), (tokens, STREAMS, size), (tokens, STREAMS), (tokens, STREAMS, STREAMS)]
    return {
        "dynamic_quant": ("MsOpsDynamicQuant", quant_inputs, [False, False, int8, True, PER_TOKEN, 0.0]),
        "dynamic_quant, asymmetric": (
            "MsOpsDynamicQuant",
            quant_inputs,
            [False, False, int8, False, PER_TOKEN, 0.0],
        ),
        "dequantize": ("MsOpsDequantize", [Spec("int8", square), one, one], [0, 0, half]),
        "masked_scale": ("MsOpsMaskedScale", [Spec("float16", square), Spec("uint8", square)], [2.0]),
        "anti_quant": (
            "MsOpsAntiQuant",
            [Spec("int8", square), Spec("float16", (size,)), Spec("float16", (size,))],
            [True, False, 0, False, half, 0],
        ),
        "hc_post": (
            "MsOpsHcPost",
            [Spec("float16" if i < 2 else "float32", shape) for i, shape in enumerate(streams)],
            [],
        ),
    }


def with_data(spec: Spec) -> np.ndarray:
    return (np.random.default_rng(0).random(spec.shape, np.float32) * 100).astype(spec.dtype)


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("chips", nargs="*", default=["ascend310p", "ascend910b", "ascend950"])
    families = [chips.find(name).family for name in parser.parse_args().chips]

    print(f"{'':26}{'chip':14}{f'checked {CHECKED_SIZE}^2':>16}{f'timed {TIMED_SIZE}^2':>16}")
    misses = 0
    for name, (op_type, specs, attributes) in cases(CHECKED_SIZE).items():
        inputs, large = [with_data(spec) for spec in specs], cases(TIMED_SIZE)[name][1]
        for chip in families:
            _operators.time(op_type, chip, cases(64)[name][1], attributes)  # Compiles the kernel.
            checked = seconds(partial(_operators.run, op_type, chip, inputs, attributes))
            timed = seconds(partial(_operators.time, op_type, chip, large, attributes))
            missed = checked > CHECKED_TARGET_S or timed > TIMED_TARGET_S
            misses += missed
            print(f"{name:26}{chip:14}{checked:14.2f} s{timed:14.2f} s{'  missed' * missed}", flush=True)
    print(f"Targets: {CHECKED_TARGET_S:g} s checked and {TIMED_TARGET_S:g} s timed. Missed: {misses}.")
    return 1 if misses else 0


if __name__ == "__main__":
    raise SystemExit(main())
