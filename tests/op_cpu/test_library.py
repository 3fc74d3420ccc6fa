"""The CPU library as MindSpore runs it: its settings, its threads, and tensors past 2^31 elements."""

import ast
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import mindspore as ms
import numpy as np
import pytest

import ms_ops
from ms_ops import reference
from ms_ops._core import cpu_library

pytestmark = pytest.mark.cpu_device


def calls(rows, columns):
    """For each operator: its operands, how many of the first have a row for each of x's, and its options."""
    random = np.random.default_rng(0)

    def floats(*shape):
        return random.standard_normal(shape, np.float32).astype(np.float16)

    x, codes = floats(rows, columns), random.integers(-128, 128, (rows, columns), np.int8)
    lo = floats(rows, 1).astype(np.float32)
    return {
        "dynamic_quant": ([x, floats(columns)], 1, {}),
        "dequantize": ([codes, lo, lo + 3], 3, {"dtype": "float16"}),
        "masked_scale": ([x, codes], 2, {"scale": 0.3}),
        "anti_quant": ([codes, floats(columns), floats(columns)], 1, {}),
        "hc_post": ([x, floats(rows, 4, columns), floats(rows, 4), floats(rows, 4, 4)], 4, {}),
    }


def outputs(result):
    return result if isinstance(result, tuple) else (result,)


def prepared(rows, columns):
    """Functions that each run an operator and compare it with the reference, exactly."""

    def prepare(op, operands, options):
        tensors = [ms.Tensor(operand) for operand in operands]
        expected = outputs(getattr(reference, op)(*operands, **options))

        def check():
            for got, wanted in zip(outputs(getattr(ms_ops, op)(*tensors, **options)), expected, strict=True):
                assert np.array_equal(got.asnumpy(), wanted), op

        return check

    return [prepare(op, operands, options) for op, (operands, _, options) in calls(rows, columns).items()]


def test_every_instruction_set_and_thread_count_gives_the_same(library):
    checks = prepared(251, 1031)
    for isa in library.MsOpsCpuSupportedIsas().split():
        for threads in (b"1", b"2", b"7"):
            assert library.MsOpsCpuSetIsa(isa) is None and library.MsOpsCpuSetThreads(threads) is None
            for check in checks:
                check()


def test_python_threads_may_call_at_once():
    with ThreadPoolExecutor(4) as threads:
        for result in [threads.submit(check) for check in prepared(251, 1031) * 6]:
            result.result()


def run_python(code, **variables):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("MS_OPS_")}
    environment |= {"PYTHONPATH": str(cpu_library.PATH.parents[1]), **variables}
    return subprocess.run(
        [sys.executable, "-c", code], env=environment, capture_output=True, text=True, timeout=300
    )


def settings_in_new_process(first="", **variables):
    code = f"""import ctypes, os
{first}
library = ctypes.CDLL({str(cpu_library.PATH)!r})
library.MsOpsCpuIsa.restype = library.MsOpsCpuSettingsError.restype = ctypes.c_char_p
print((library.MsOpsCpuThreads(), library.MsOpsCpuIsa(), library.MsOpsCpuSettingsError()))"""
    return ast.literal_eval(run_python(code, **variables).stdout)


def test_settings_follow_the_variables_or_else_the_affinity(library):
    fastest = library.MsOpsCpuSupportedIsas().split()[0]
    assert settings_in_new_process() == (len(os.sched_getaffinity(0)), fastest, None)
    assert settings_in_new_process("os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])")[0] == 1
    assert settings_in_new_process(MS_OPS_NUM_THREADS="5", MS_OPS_ISA="PORTABLE") == (5, b"portable", None)


@pytest.mark.parametrize("isa", ["avx512_vnni", "avx512", "avx2_vnni", "avx2", "neon", "sse9"])
def test_an_instruction_set_is_refused_unless_the_processor_has_it(library, isa):
    _, active, error = settings_in_new_process(MS_OPS_ISA=isa)
    if isa.encode() in library.MsOpsCpuSupportedIsas().split():
        assert (active, error) == (isa.encode(), None)
    else:
        assert active == b"" and f"MS_OPS_ISA is '{isa}'" in error.decode()


def test_a_bad_variable_fails_the_call_by_name():
    code = "import mindspore as ms, ms_ops; x = ms.Tensor([1.0]); print(ms_ops.masked_scale(x, x, 2))"
    done = run_python(code, MS_OPS_NUM_THREADS="many")
    assert done.returncode == 1 and "MS_OPS_NUM_THREADS is 'many'" in done.stderr


@pytest.mark.slow
@pytest.mark.parametrize("op", calls(1, 1))
def test_more_elements_than_32_bits_count(op):
    """Takes up to 13 GB. The rows repeat at an odd period, so a wrapped offset would land on other values."""
    operands, with_rows, options = calls(61, 7169)[op]
    expected = outputs(getattr(reference, op)(*operands, **options))
    repeats = 2**31 // expected[0].size + 2
    tiled = [np.concatenate([operand] * repeats) for operand in operands[:with_rows]] + operands[with_rows:]
    got = outputs(getattr(ms_ops, op)(*map(ms.Tensor.from_numpy, tiled), **options))
    assert got[0].size > 2**31
    for tensor, wanted in zip(got, expected, strict=True):
        periods = tensor.asnumpy().reshape(repeats, *wanted.shape)
        assert np.array_equal(periods[0], wanted)
        first = periods[0].tobytes()
        assert all(period.tobytes() == first for period in periods)
