"""How long the simulator itself takes: each operator with every check on, and timed without its data."""

import argparse
import time
from collections.abc import Callable
from functools import partial

import numpy as np

from ms_ops._core import chips
from ms_ops._tools.timing.calls import Call, Tensor
from ms_ops.sim import _operators

CHECKED_SIZE, CHECKED_TARGET_S = 4096, 5.0
TIMED_SIZE, TIMED_TARGET_S = 8192, 20.0


def cases(size: int) -> dict[str, Call]:
    """Each operator's main output is [size, size]."""
    square, tokens = f"{size}x{size}", size // 4
    gates = f"post=float32:{tokens}x4 comb=float32:{tokens}x4x4"
    words = {
        "dynamic_quant": f"x=float16:{square} symmetric=true",
        "dynamic_quant, asymmetric": f"x=float16:{square}",
        "dequantize": f"x=int8:{square} min_range=float32:1 max_range=float32:1 dtype=float16",
        "masked_scale": f"x=float16:{square} mask=uint8:{square} scale=2",
        "anti_quant": f"x=int8:{square} scale=float16:{size} offset=float16:{size}",
        "hc_post": f"x=float16:{tokens}x{size} residual=float16:{tokens}x4x{size} {gates}",
    }
    return {name: Call.parse([name.split(",")[0], *text.split()]) for name, text in words.items()}


def with_data(spec: Tensor) -> np.ndarray:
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
    for name, call in cases(CHECKED_SIZE).items():
        op_type, specs, attributes = call.lowered()
        inputs, large = [with_data(spec) for spec in specs], cases(TIMED_SIZE)[name].lowered()[1]
        for chip in families:
            _operators.time(op_type, chip, cases(64)[name].lowered()[1], attributes)  # Compiles the kernel.
            checked = seconds(partial(_operators.run, op_type, chip, inputs, attributes))
            timed = seconds(partial(_operators.time, op_type, chip, large, attributes))
            missed = checked > CHECKED_TARGET_S or timed > TIMED_TARGET_S
            misses += missed
            print(f"{name:26}{chip:14}{checked:14.2f} s{timed:14.2f} s{'  missed' * missed}", flush=True)
    print(f"Targets: {CHECKED_TARGET_S:g} s checked and {TIMED_TARGET_S:g} s timed. Missed: {misses}.")
    return 1 if misses else 0


if __name__ == "__main__":
    raise SystemExit(main())
