"""The limit that an operator is held against: a kernel that only copies as many bytes."""

from functools import cache

from benchmarks.ascend.published_runs import kernel, pack
from ms_ops._core import chips
from ms_ops._tools.timing.profile import Profile, trace_kernel

_LINE_BYTES = 512
_MOST_TILE_LINES = 64  # 32 KiB: the kernel's four buffers fit any chip's UB.
_LEAST_TILES_PER_CORE = 4  # So that a small copy still overlaps its reads and writes.


def tiling(chip: str, read_bytes: int, written_bytes: int, bypass_l2: bool) -> dict[str, list[int]]:
    cores = chips.find(chip).cores
    input_lines, output_lines = (-(-size // _LINE_BYTES) for size in (read_bytes, written_bytes))
    rounds = max(-(-max(input_lines, output_lines) // (_MOST_TILE_LINES * cores)), _LEAST_TILES_PER_CORE)
    tiles = min(rounds * cores, input_lines)
    return {
        "input_lines": [input_lines],
        "output_lines": [output_lines],
        "tiles": [tiles],
        "bypass_l2": [bypass_l2],
    }


@cache
def one_copy_us(chip: str, read_bytes: int, written_bytes: int, l2: str, bypass_l2: bool) -> float:
    plan = tiling(chip, read_bytes, written_bytes, bypass_l2)
    inputs, outputs = ([plan[name][0] * _LINE_BYTES] for name in ("input_lines", "output_lines"))
    blocks = min(plan["tiles"][0], chips.find(chip).cores)
    launch = trace_kernel(
        kernel("plain_copy", chip), chip, inputs, outputs, block_dim=blocks, tiling=pack(plan)
    )
    return Profile.of(launch, l2=l2).us


def plain_copy_us(chip: str, read_bytes: int, written_bytes: int, l2: str) -> float:
    """The better of reading through L2 and past it."""
    return min(one_copy_us(chip, read_bytes, written_bytes, l2, bypass) for bypass in (False, True))
