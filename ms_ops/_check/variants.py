"""The builds that CANN makes of each kernel, and the macros that it defines for them."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

CHIP_MACROS = {
    "ascend310p": ("-D__CCE_AICORE__=200", "-D__DAV_M200__", "-D__NPU_ARCH__=2002"),
    "ascend910b": ("-D__CCE_AICORE__=220", "-D__DAV_C220__", "-D__NPU_ARCH__=2201"),
    "ascend910_93": ("-D__CCE_AICORE__=220", "-D__DAV_C220__", "-D__NPU_ARCH__=2201"),
    "ascend950": ("-D__CCE_AICORE__=310", "-D__DAV_C310__", "-D__NPU_ARCH__=3510"),
}
_TYPES = {
    "float32": ("DT_FLOAT", "float"),
    "float16": ("DT_FLOAT16", "half"),
    "bfloat16": ("DT_BF16", "bfloat16_t"),
    "int8": ("DT_INT8", "int8_t"),
    "uint8": ("DT_UINT8", "uint8_t"),
    "int4": ("DT_INT4", "int4b_t"),
    "int32": ("DT_INT32", "int32_t"),
    "int64": ("DT_INT64", "int64_t"),
    "bool": ("DT_BOOL", "bool"),
    "float8_e4m3fn": ("DT_FLOAT8_E4M3FN", "fp8_e4m3fn_t"),
    "float8_e5m2": ("DT_FLOAT8_E5M2", "fp8_e5m2_t"),
    "hifloat8": ("DT_HIFLOAT8", "hifloat8_t"),
}


@dataclass(frozen=True)
class Variant:
    source: Path
    chip: str
    row: tuple[tuple[str, str], ...]  # (tensor name, dtype)

    def __str__(self) -> str:
        return f"{self.source.stem} {self.chip} " + ",".join(f"{name}={dtype}" for name, dtype in self.row)

    def dtype_macros(self) -> list[str]:
        macros = []
        for name, dtype in self.row:
            enumerator, cpp_type = _TYPES[dtype]
            macros += [f"-DDTYPE_{name.upper()}={cpp_type}", f"-DORIG_DTYPE_{name.upper()}={enumerator}"]
        return macros
