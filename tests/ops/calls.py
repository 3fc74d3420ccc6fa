"""The calls in each operator's samples.py, for the tests that treat all operators alike."""

import functools
from types import SimpleNamespace

import numpy as np

import ms_ops
from ms_ops._ops import catalog
from ms_ops._ops.cases import Case
from ms_ops._tools.verify.compare import MISMATCH, compare
from tests.backends import samples_of
from tests.draws import Draw

_SAMPLES = {call: samples for samples in map(samples_of, catalog.FOLDERS) for call in samples.CALLS}
CALLS = tuple(_SAMPLES)
# The others write to Parameters, which have fixed shapes and are no views.
PURE_CALLS = tuple(call for call in CALLS if not getattr(_SAMPLES[call], "UPDATES", False))


def inputs(call, rows, columns):
    """`columns` is even."""
    return _SAMPLES[call].CALLS[call](Draw(rows), rows, columns)


def expected(call, *arrays, module=ms_ops.reference):
    """Runs the same function with `module` in place of ms_ops."""
    return type(call)(call.__code__, {"ms_ops": module})(*arrays)


def case_of(call, arrays):
    def note(function, *args, **options):
        return Case(function, args, options)

    noting = SimpleNamespace(**{name: functools.partial(note, name) for name in catalog.OPERATORS})
    return expected(call, *arrays, module=noting)


def _as_tuple(result):
    return result if isinstance(result, tuple) else (result,)


def assert_matches(result, call, arrays):
    results = [ms_ops.to_numpy(one) for one in _as_tuple(result)]
    if getattr(_SAMPLES[call], "EXACT", True):
        for got, wanted in zip(results, _as_tuple(expected(call, *arrays)), strict=True):
            np.testing.assert_array_equal(got, wanted, strict=True)
    else:
        status, detail = compare(case_of(call, arrays), results, on_device=False)
        assert status != MISMATCH, detail
