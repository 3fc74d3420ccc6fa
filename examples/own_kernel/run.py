"""Runs an AscendC kernel that is not part of ms_ops on the simulator, then shows a fault being caught."""

import struct
from pathlib import Path

import numpy as np

from ms_ops.sim import Kernel, SimulationError

SOURCE = Path(__file__).with_name("scale_add.cpp")
BLOCKS, TILES, TILE = 8, 4, 4096

x, y = np.random.default_rng(0).standard_normal((2, BLOCKS * TILES * TILE), np.float32)
z = np.empty_like(x)
tiling = struct.pack("If", TILES, 3.0)  # ScaleAddTiling

launch = Kernel(SOURCE, "ascend910b").launch([x, y], [z], block_dim=BLOCKS, tiling=tiling)
np.testing.assert_array_equal(z, 3 * x + y)
print(f"z is right. Modelled time: {launch.modelled_us:.1f} us")

careless = Kernel(SOURCE, "ascend910b", defines={"FORGET_BARRIER": 1})
try:
    careless.launch([x, y], [z], block_dim=BLOCKS, tiling=tiling)
except SimulationError as error:
    print(f"Without its barrier: {error}")
