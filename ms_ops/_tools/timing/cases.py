"""The calls that the benchmarks time: our targets, and those whose times the vendor has published."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from ms_ops._core import option
from ms_ops._tools.timing.accuracy import read_data
from ms_ops._tools.timing.calls import Call

OPERATORS = ("dynamic_quant", "dequantize", "masked_scale", "anti_quant", "hc_post")


@dataclass(frozen=True)
class Case:
    """A call whose time the vendor has published."""

    words: str  # As `ms-ops profile` takes them.
    chip: str
    vendor_us: float
    l2: str = "cold"
    vendor_implementation: str = ""

    @property
    def op(self) -> str:
        return self.words.split()[0]

    @property
    def call(self) -> Call:
        return Call.parse(self.words.split())


@dataclass(frozen=True)
class Target:
    """What a call should reach on Ascend910B2 with a cold L2: a time, or else a rate."""

    name: str
    words: str
    most_us: float = math.inf
    least_tb_per_s: float = 0
    is_large: bool = True

    @property
    def op(self) -> str:
        return self.words.split()[0]


def _hc_post(tokens: int) -> str:
    gates = f"post=float32:{tokens}x4 comb=float32:{tokens}x4x4"
    return f"hc_post x=bfloat16:{tokens}x4096 residual=bfloat16:{tokens}x4x4096 {gates}"


# fmt: off
TARGETS = (
    Target("symmetric, bfloat16 [8192, 8192]", "dynamic_quant x=bfloat16:8192x8192 symmetric=true", 140),
    Target("asymmetric, bfloat16 [8192, 8192]", "dynamic_quant x=bfloat16:8192x8192", 155),
    Target("symmetric, float16 [363, 367, 373]", "dynamic_quant x=float16:363x367x373 symmetric=true", 170),
    Target("bfloat16, 4096 tokens, 4 streams, D = 4096", _hc_post(4096), 220),
    Target("the same with 8 tokens", _hc_post(8), 4, is_large=False),
    Target("float16 [8192, 8192], bool mask",
           "masked_scale x=float16:8192x8192 mask=bool:8192x8192 scale=2", least_tb_per_s=1.35),
    Target("int8 [8192, 8192] to float32",
           "dequantize x=int8:8192x8192 min_range=-1 max_range=1", least_tb_per_s=1.35),
    Target("int8 [8192, 8192] per channel, to float16",
           "anti_quant x=int8:8192x8192 scale=float16:8192 offset=float16:8192", least_tb_per_s=1.35),
    Target("int4 [8192, 8192] in groups of 128, to float16",
           "anti_quant x=int8:8192x4096 scale=float16:64x8192 offset=float16:64x8192 src_dtype=int4",
           least_tb_per_s=1.35),
)
# fmt: on


def published() -> list[Case]:
    """Where the source does not state L2's state, it is taken as cold, which is the slower for us."""
    return [
        Case(
            row["call"],
            row["chip"],
            float(row["us"]),
            "warm" if row["l2"] == "warm" else "cold",
            row["implementation"],
        )
        for row in read_data("vendor_op_times.csv")
    ]


def chosen_operators(names: Sequence[str]) -> Sequence[str]:
    """All of them if none is named."""
    return [option.choice("the benchmark", "an operator", name, OPERATORS) for name in names] or OPERATORS
