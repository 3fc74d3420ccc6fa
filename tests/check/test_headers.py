"""These need an installed CANN. 950 needs CANN 9, or MS_OPS_ASC_DEVKIT and MS_OPS_ASC_TOOLS."""

import os

import pytest

from ms_ops._cann import toolkit
from ms_ops._core import sources
from ms_ops._tools.check import headers, variants
from ms_ops.sim import _operators

pytestmark = pytest.mark.skipif(not os.environ.get("ASCEND_HOME_PATH"), reason="ASCEND_HOME_PATH is not set")

ARCHITECTURES = ("ascend310p", "ascend910b", "ascend950")  # ascend910_93 compiles as ascend910b does.


@pytest.fixture(scope="module")
def checkers(tmp_path_factory):
    made = {}

    def checker(chip):
        if chip not in made:
            if (found := headers.for_chip(toolkit.find(), chip)) is None:
                pytest.skip(f"no headers for {chip}: {headers.HOW_TO_GET_950}")
            made[chip] = headers.KernelChecker(found, chip, tmp_path_factory.mktemp(chip))
        return made[chip]

    return checker


@pytest.mark.parametrize("source", sorted(sources.root().glob("op_host/*.cpp")), ids=lambda path: path.stem)
def test_our_host_code_compiles(source):
    assert list(map(str, headers.check_host(toolkit.find(), source))) == []


@pytest.mark.parametrize("chip", ARCHITECTURES)
@pytest.mark.parametrize("op_type", _operators.op_types())
def test_our_kernels_compile_for_every_row(checkers, op_type, chip):
    rows = variants.of_operator(op_type, chip)
    assert rows
    assert [f"{variant}: {fault}" for variant in rows for fault in checkers(chip).check(variant)] == []


def test_host_code_beyond_cpp11_is_refused(tmp_path):
    source = tmp_path / "host.cpp"
    source.write_text(
        '#include "register/op_def_registry.h"\nint F() { return [](auto n) { return n; }(1); }\n'
    )
    assert headers.check_host(toolkit.find(), source)


@pytest.mark.parametrize(
    ("chip", "statement", "faulty", "sound"),
    [
        (
            "ascend310p",
            "if constexpr (sizeof(T) == 2) DataCopyPad(g, t, {1, 2, 0, 0, 0});",
            "float16",
            "float32",
        ),
        ("ascend910b", "Div(t, t, t, 8);", "bfloat16", "float16"),
        (
            "ascend950",
            "MicroAPI::RegTensor<T> r; MicroAPI::MaskReg m; MicroAPI::Div(r, r, r, m);",
            "int8",
            "float32",
        ),
    ],
)
def test_what_a_chip_lacks_is_refused(tmp_path, checkers, chip, statement, faulty, sound):
    source = tmp_path / "kernel.cpp"
    source.write_text(f"""#include "kernel_operator.h"
using namespace AscendC;
template <typename T> void Use(LocalTensor<T> t, GlobalTensor<T> g) {{ {statement} }}
template void Use(LocalTensor<DTYPE_X>, GlobalTensor<DTYPE_X>);
""")
    assert checkers(chip).check(variants.Variant(source, chip, (("x", faulty),)))
    assert checkers(chip).check(variants.Variant(source, chip, (("x", sound),))) == []
