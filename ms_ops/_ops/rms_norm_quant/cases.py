from collections.abc import Iterator, Sequence
from typing import Any

from ms_ops._ops.cases import RAGGED, Bound, Case, Target, code_bounds, floats, wide
from ms_ops._ops.rms_norm import cases as plain

TARGETS = (Target("with a residual, float16 [8192, 8192]", plain.words("rms_norm_quant"), 360),)


def cases() -> Iterator[Case]:
    return plain.cases("rms_norm_quant", floats(RAGGED[1:], "float32", 0.25, 3))


def tolerance(case: Case, got: Sequence[Any], wanted: Sequence[Any], on_device: bool) -> list[Bound]:
    beta = wide(case.argument(3, "beta", 0)) * wide(case.argument(4, "smooth_scales", 1))
    return [*code_bounds(got, wanted, beta), Bound(got[2], wanted[2], 0, "total: ")]
