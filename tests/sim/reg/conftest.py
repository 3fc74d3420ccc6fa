"""Runs snippets of register code. A module lists its own in SNIPPETS, and they compile as one kernel."""

import struct
from pathlib import Path

import numpy as np
import pytest

from ms_ops.sim import Kernel


class Bench:
    def __init__(self, snippets, folder):
        self.snippets = list(dict.fromkeys(snippets))
        functions = "".join(
            f"  if (key == {key}) [this] {{ {text} }}();\n" for key, text in enumerate(self.snippets)
        )
        source = folder / "bench.cpp"
        source.write_text(f'#include "bench.h"\nvoid Bench::Body(uint64_t key) const {{\n{functions}}}\n')
        self.kernel = Kernel(source, "ascend950", include_dirs=[Path(__file__).parent])

    def __call__(self, snippet, *registers, overflow=0, keep_nan=0, saturate_sums=0, wrap=0, global_mode=1):
        """Each of `registers` holds 256 bytes for every run. Returns each run's 512, which start as 0xAA."""
        rows = registers[0].nbytes // 256 if registers else 1
        inputs = np.zeros((rows, 3, 256), np.uint8)
        for slot, values in enumerate(registers):
            inputs[:, slot] = np.ascontiguousarray(values).view(np.uint8).reshape(rows, 256)
        outputs = np.full((rows, 512), 0xAA, np.uint8)
        tiling = struct.pack("6I", rows, overflow, keep_nan, saturate_sums, wrap, global_mode)
        self.kernel.launch(
            [inputs, outputs], [outputs], tiling_key=self.snippets.index(snippet), tiling=tiling
        )
        return outputs


@pytest.fixture(scope="module")
def bench(request, tmp_path_factory):
    return Bench(request.module.SNIPPETS, tmp_path_factory.mktemp("bench"))
