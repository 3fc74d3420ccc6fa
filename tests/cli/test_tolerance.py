"""What `ms-ops verify` lets pass, on a real device and elsewhere."""

import numpy as np
import pytest

from ms_ops._core import formats
from ms_ops._tools.verify.compare import CLOSE, EXACT, MISMATCH, compare, expected
from ms_ops._tools.verify.run import cases

CASES = cases()


def first(function, **options):
    return next(
        case for case in CASES if case.function == function and options.items() <= case.options.items()
    )


def statuses(case, results):
    return tuple(compare(case, results, on_device).status for on_device in (False, True))


def moved(y, code_type, steps):
    """With one code of middling size moved by that many steps."""
    if code_type in ("int8", "int4"):
        codes = formats.unpack_int4(y) if code_type == "int4" else y.copy()
        codes.flat[np.flatnonzero(codes == 2)[0]] += steps
        return formats.pack_int4(codes) if code_type == "int4" else codes
    y, values = y.copy(), y.astype(np.float32)
    every = np.arange(128, dtype=np.uint8)
    ladder = np.sort(
        formats.decode_hifloat8(every) if code_type == "hifloat8" else every.view(y.dtype).astype("f")
    )
    place = np.flatnonzero((values > 0) & (values < values.max() / 8))[0]
    y.flat[place] = ladder[np.searchsorted(ladder, values.flat[place]) + steps]
    return y


@pytest.mark.parametrize("mode", ["pertoken", "pertensor", "perchannel"])
@pytest.mark.parametrize("code_type", ["int8", "int4", "float8_e4m3fn", "float8_e5m2", "hifloat8"])
def test_a_device_may_miss_a_code_by_one_step_and_no_more(code_type, mode):
    case = first("dynamic_quant", dtype=code_type, mode=mode)
    y, *rest = expected(case)
    assert statuses(case, [y, *rest]) == (EXACT, EXACT)
    assert statuses(case, [moved(y, code_type, 1), *rest]) == (MISMATCH, CLOSE)
    assert statuses(case, [moved(y, code_type, 2), *rest]) == (MISMATCH, MISMATCH)


@pytest.mark.parametrize(
    ("function", "one_ulp_off"),
    [
        ("masked_scale", (MISMATCH, MISMATCH)),
        ("anti_quant", (MISMATCH, MISMATCH)),
        ("dequantize", (MISMATCH, CLOSE)),
        ("hc_post", (CLOSE, CLOSE)),
    ],
)
def test_floats(function, one_ulp_off):
    case = first(function)
    (y,) = expected(case)
    assert statuses(case, [np.nextafter(y, y.dtype.type(np.inf))]) == one_ulp_off
    for wrong in (y * y.dtype.type(1.01), np.full_like(y, np.nan), y[1:], y.astype(np.float64)):
        assert statuses(case, [wrong]) == (MISMATCH, MISMATCH)
