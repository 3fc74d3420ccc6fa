"""Runs an operator on one back end, and compares it with the reference."""

import contextlib
import re
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

import ms_ops
from ms_ops._core import chips, sources
from ms_ops._core.dtypes import FLOAT8S, MISSING_ON_CHIP
from ms_ops._runtime import npu
from ms_ops._runtime.tensors import from_stored
from ms_ops.sim import _operators


class Stored(NamedTuple):
    """The bytes of a hifloat8 or qint4x2 tensor, for which NumPy has no dtype."""

    array: np.ndarray
    dtype: str


def tensor(value):
    if isinstance(value, Stored):
        return from_stored(*value)
    return from_stored(value) if isinstance(value, np.ndarray) else value


def wide(array):
    return np.asarray(array).astype(np.float64)


def op_type(op):
    return "MsOps" + op.title().replace("_", "")


def describe(op, args, options):
    arrays = [one.array if isinstance(one, Stored) else one for one in args]
    given = [f"{one.dtype}{list(one.shape)}" if isinstance(one, np.ndarray) else repr(one) for one in arrays]
    return f"{op}({', '.join(given)}, {options})"


class Backend(contextlib.ExitStack):
    def __init__(self, name):
        super().__init__()
        self.name = name
        self.family = None if name == "cpu" else npu.chip().family if name == "npu" else name
        self.run = self.enter_context(ms_ops.simulate(name)) if name in chips.FAMILIES else None
        # 310P always saturates, so there results from NaN, Inf or overflow are unspecified.
        self.keeps_non_finite = self.family != "ascend310p"

    def has(self, *dtypes):
        return not set(dtypes) & set(MISSING_ON_CHIP.get(self.family, ()))

    def rows(self, op):
        """The operator's dtype rows on this chip. The CPU has those of 950."""
        return _operators.op_def(op_type(op)).rows[self.family or "ascend950"]

    def call(self, op, *args, **options):
        result = getattr(ms_ops, op)(*map(tensor, args), **options)
        return tuple(map(ms_ops.to_numpy, result)) if isinstance(result, tuple) else ms_ops.to_numpy(result)

    def check(self, op, *args, **options):
        """Asserts that the operator gives what the reference does, and returns that."""
        arrays = [one.array if isinstance(one, Stored) else one for one in args]
        expected = getattr(ms_ops.reference, op)(*arrays, **options)
        case = describe(op, args, options)
        try:
            got = self.call(op, *args, **options)
        except Exception as error:
            raise AssertionError(f"{case} raised {error}") from error
        for one, wanted in zip(got, expected, strict=True) if op == "dynamic_quant" else [(got, expected)]:
            assert (one.dtype, one.shape) == (wanted.dtype, wanted.shape), case
        with np.errstate(all="ignore"):
            if op == "dynamic_quant":
                self._compare_quantized(got, expected, options, case)
            elif op == "hc_post":
                self._compare_sum(got, expected, arrays, case)
            else:
                self._compare_exactly(got, expected, case)
        return got

    def _compare_exactly(self, got, expected, case):
        got, expected = wide(got), wide(expected)
        specified = np.isfinite(expected) | self.keeps_non_finite
        np.testing.assert_array_equal(got[specified], expected[specified], case)

    def _compare_quantized(self, got, expected, options, case):
        (y, scale, offset), (wanted_y, wanted_scale, wanted_offset) = got, expected
        finite = np.isfinite(wanted_scale) & np.isfinite(wanted_offset)
        if self.keeps_non_finite:
            np.testing.assert_array_equal(np.isfinite(scale) & np.isfinite(offset), finite, case)
        mode = options.get("mode", "pertoken")
        axis = {"pertoken": -1, "perchannel": -2, "pertensor": 0}[mode]
        if self.name == "npu":
            self._compare_dequantized(got, expected, finite, axis, options, case)
            return
        np.testing.assert_array_equal(scale[finite], wanted_scale[finite], case)
        np.testing.assert_array_equal(offset[finite], wanted_offset[finite], case)
        if mode == "perchannel" and options.get("dtype") == "int4":
            y, wanted_y = ms_ops.reference.unpack_int4(y), ms_ops.reference.unpack_int4(wanted_y)
        specified = np.broadcast_to(np.expand_dims(finite, axis), y.shape)
        np.testing.assert_array_equal(wide(y)[specified], wide(wanted_y)[specified], case)

    def _compare_dequantized(self, got, expected, finite, axis, options, case):
        """A device's division may differ: allow one step, and 4 ulp of the largest magnitude."""
        code_type, mode = options.get("dtype", "int8"), options.get("mode", "pertoken")
        values, wanted = (
            wide(ms_ops.reference.dynamic_dequant(*one, code_type, mode)) for one in (got, expected)
        )
        scale = np.expand_dims(expected[1], axis)
        step = scale * (np.maximum(np.abs(wide(expected[0])), 1) / 2 if code_type in FLOAT8S else 1)
        largest = np.abs(wanted).max(None if mode == "pertensor" else axis, keepdims=True, initial=0)
        close = np.abs(values - wanted) <= step + 4 * 2.0**-23 * largest
        assert (close | (values == wanted) | ~np.expand_dims(finite, axis)).all(), case

    def _compare_sum(self, got, expected, arrays, case):
        """Any order of the float32 sum is right, fused or not, if it is rounded once at the end."""
        x, residual, post, comb = map(wide, arrays)

        def formula(of):
            return of(post)[..., None] * of(x)[..., None, :] + np.einsum(
                "...ij,...id->...jd", of(comb), of(residual)
            )

        exact, magnitude = formula(np.positive), formula(np.abs)
        slack = (residual.shape[-2] + 2) * (magnitude * 2.0**-24 + 2.0**-149)
        low, high = (wide((exact + side * slack).astype(np.float32).astype(got.dtype)) for side in (-1, 1))
        bounded = magnitude < 1e38  # Beyond it, the order decides whether the sum overflows.
        if not self.keeps_non_finite:
            bounded &= np.isfinite(low) & np.isfinite(high)
        assert ((low <= wide(got)) & (wide(got) <= high))[bounded].all(), case
        if self.keeps_non_finite:
            assert not np.isfinite(wide(got)[~np.isfinite(magnitude)]).any(), case

    def assert_covered(self, op):
        """Fails if the simulated launches so far missed one of the operator's dtype rows or tiling keys."""
        if self.run is None:
            return
        launches = [launch for launch in self.run.launches if launch.op == op_type(op)]
        assert {launch._row for launch in launches} == set(self.rows(op))
        assert {launch.tiling_key for launch in launches} == (tiling_keys(op, self.family) or {0})


def tiling_keys(op, family):
    """The keys that the kernel's entry branches on, for this chip."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "kernel_operator.h").touch()
        macros = [f"-D{macro}" for macro in chips.find(family).macros]
        entry = sources.root() / "op_kernel" / f"ms_ops_{op}.cpp"
        source = subprocess.run(
            ["c++", "-E", "-I", folder, *macros, entry], check=True, capture_output=True, text=True
        )
    return {int(key) for key in re.findall(r"TILING_KEY_IS\(\s*(\d+)\s*\)", source.stdout)}
