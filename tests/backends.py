"""Runs an operator on one back end, and compares it with the reference."""

import contextlib
import importlib
import itertools
import re
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

import ms_ops
from ms_ops._core import chips, sources
from ms_ops._core.dtypes import MISSING_ON_CHIP
from ms_ops._ops import catalog
from ms_ops._ops.cases import Bound, Case, wide
from ms_ops._runtime import npu
from ms_ops._runtime.tensors import from_stored
from ms_ops._tools.verify.compare import excess, expected, tolerance
from ms_ops._tools.verify.run import tensor_of
from ms_ops.sim import _operators


class Stored(NamedTuple):
    """The bytes of a hifloat8 or qint4x2 tensor, for which NumPy has no dtype."""

    array: np.ndarray
    dtype: str


def tensor(value):
    if isinstance(value, Stored):
        return from_stored(*value)
    return tensor_of(value) if isinstance(value, np.ndarray) else value


def op_type(op):
    return catalog.OPERATORS[op].op_type


def declared_rows(op, family):
    """Every combination of the inputs' and outputs' dtypes that the chip has. None is the CPU."""
    operator, missing = catalog.OPERATORS[op], set(MISSING_ON_CHIP.get(family, ()))
    places = [list(operator.columns).index(one.dtype) for _, one in operator.tensors]
    picks = filter(missing.isdisjoint, itertools.product(*operator.columns.values()))
    return [tuple(pick[place] for place in places) for pick in picks]


def samples_of(folder):
    return importlib.import_module(f"tests.ops.{folder}.samples")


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
        """The operator's dtype rows on this chip."""
        return declared_rows(op, self.family)

    def call(self, op, *args, **options):
        result = getattr(ms_ops, op)(
            *map(tensor, args), **{name: tensor(one) for name, one in options.items()}
        )
        return tuple(map(ms_ops.to_numpy, result)) if isinstance(result, tuple) else ms_ops.to_numpy(result)

    def check(self, op, *args, **options):
        """Asserts that the operator gives what the reference does, and returns that."""
        case = Case(op, tuple(one.array if isinstance(one, Stored) else one for one in args), options)
        wanted = expected(case)
        operator = catalog.OPERATORS[op]
        compare = getattr(samples_of((operator.runs_on or operator).name), "compare", Backend._compare)
        try:
            result = self.call(op, *args, **options)
            got = result if isinstance(result, tuple) else (result,)
            assert [(one.dtype, one.shape) for one in got] == [(one.dtype, one.shape) for one in wanted]
            with np.errstate(all="ignore"):
                compare(self, case, got, wanted)
        except Exception as error:
            raise AssertionError(f"{op} {case}: {error}") from error
        return result

    def _compare(self, case, got, wanted):
        exactly = [Bound(one, other, 0) for one, other in zip(got, wanted, strict=True)]
        for bound in tolerance(case, got, wanted, self.name == "npu") or exactly:
            specified = np.isfinite(wide(bound.wanted)) | self.keeps_non_finite
            assert not excess(bound._replace(got=np.where(specified, wide(bound.got), wide(bound.wanted))))

    def assert_covered(self, op):
        """Fails if the simulated launches so far missed one of the operator's dtype rows or tiling keys."""
        if self.run is None:
            return
        launches = [launch for launch in self.run.launches if launch.op == op_type(op)]
        rows, wanted = {launch._row for launch in launches}, set(self.rows(op))
        if len(_operators.op_def(op_type(op)).compiled_rows[self.family]) == 1:  # Then each tensor's will do.
            rows, wanted = ({pair for row in some for pair in enumerate(row)} for some in (rows, wanted))
        assert rows == wanted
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
