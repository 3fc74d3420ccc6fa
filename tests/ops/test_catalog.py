"""Every declared operator is complete, and what follows from its declaration is current."""

import inspect
import re
from pathlib import Path

import pytest

import ms_ops
from ms_ops._core.dtypes import DTYPES, MISSING_ON_CHIP, TABLE
from ms_ops._ops import catalog
from ms_ops._tools import generate
from ms_ops._tools.timing.calls import Call
from ms_ops._tools.verify.run import cases
from ms_ops.sim import _operators
from tests.backends import declared_rows, samples_of
from tests.ops.calls import case_of, inputs

ROOT = Path(__file__).parents[2]


def test_the_generated_files_are_current():
    files = generate.files()
    for name, text in files.items():
        path = ROOT / name
        assert path.exists() and path.read_text() == text, f"{name}: run `python -m ms_ops._tools.generate`"
    assert {str(path.relative_to(ROOT)) for path in ROOT.glob("op_host/*/signature.h")} - set(files) == {
        "op_host/common/signature.h"
    }


@pytest.mark.parametrize("op", catalog.FOLDERS)
def test_an_operator_has_all_its_files(op):
    needed = [
        f"op_host/{op}/shapes.h",
        f"op_cpu/{op}/kernel.h",
        f"tests/ops/{op}/test_{op}.py",
        f"benchmarks/cpu/operators/{op}.py",
        f"docs/operators/{op}.md",
        f"op_host/{op}.cpp",
        f"op_kernel/ms_ops_{op}.cpp",
    ]
    assert [name for name in needed if not (ROOT / name).is_file()] == []
    assert f"operators/{op}.md" in (ROOT / "docs/operators.md").read_text()
    assert catalog.cases_of(op).TARGETS and samples_of(op).REFUSALS


@pytest.mark.parametrize("name", catalog.OPERATORS)
def test_a_function_is_exported_and_has_cases(name):
    assert name in ms_ops.__all__ and name in ms_ops.reference.__all__
    public, reference = (
        list(inspect.signature(getattr(one, name)).parameters) for one in (ms_ops, ms_ops.reference)
    )
    operator = catalog.OPERATORS[name]
    assert public == reference and [one for one in public if one in operator.inputs] == list(operator.inputs)
    assert name in {case.function for case in cases(quick=True)}
    calls = samples_of((operator.runs_on or operator).name).CALLS
    assert name in {case_of(call, inputs(call, 2, 2)).function for call in calls}


def test_the_op_defs_are_those_declared():
    operators = [catalog.OPERATORS[name] for name in catalog.FOLDERS]
    assert set(_operators.op_types()) == {operator.op_type for operator in operators}
    scalars = {bool: "bool", int: "int64", float: "float32"}
    for operator in operators:
        found = _operators.op_def(operator.op_type)
        assert (found.inputs, found.outputs) == (tuple(operator.inputs), tuple(operator.outputs))
        declared = [(name, scalars[one.kind]) for name, one in operator.attributes.items()]
        assert list(found.attributes.items()) == declared
        for family in MISSING_ON_CHIP:
            assert found.rows[family] == declared_rows(operator.name, family)


def test_the_dtype_tables_of_python_and_cpp_agree():
    row = r'ROW\((\w+), +(\d+), "(\w+)", +\w+, +(\d+), \w+, +\w+, +(\d+)\)'
    in_cpp = re.findall(row, (ROOT / "op_host/common/types.h").read_text())[:-1]  # The last is "unknown".
    in_python = [
        (one.enumerator, DTYPES.index(name), name, one.bits, one.code_max or 0) for name, one in TABLE.items()
    ]
    assert in_cpp == [tuple(map(str, one)) for one in in_python]


# What exported graphs store. A change here breaks the files that users already have.
@pytest.mark.parametrize(
    ("words", "attributes"),
    [
        ("dynamic_quant x=float16:2x2", (False, False, 3, False, 1, 32768.0)),
        (
            "dynamic_quant x=float16:2x2 smooth_scales=float16:2 dtype=hifloat8 symmetric=true"
            " mode=perchannel dtype_max=15",
            (True, False, 11, True, 3, 15.0),
        ),
        (
            "dequantize x=int8:2 min_range=0 max_range=1 mode=scaled convention=tensorflow dtype=float16",
            (2, 1, 1),
        ),
        (
            "anti_quant x=int8:2x2 scale=bfloat16:2 transpose=true group_size=4 src_dtype=int4",
            (False, True, 4, True, 2, 0),
        ),
        (
            "dynamic_dequant y=int8:2x2 scale=float32:1 offset=float32:1 mode=pertensor",
            (True, False, 0, False, 0, 2),
        ),
    ],
)
def test_attributes_keep_their_order_and_values(words, attributes):
    assert repr(Call.parse(words.split()).lowered()[2]) == repr(attributes)
