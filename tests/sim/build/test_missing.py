"""A name that the simulator lacks gets one line."""

import shutil

import pytest

from ms_ops.sim import Kernel, SimulationError

LACKS = "neither the simulator nor the source declares"
CASES = {
    "AscendC::TopK(x, x); Conv2D(x); Conv2D(y)": f"{LACKS} AscendC::TopK; nor Conv2D",
    "Conv3d<float> conv; conv.Run()": f"{LACKS} Conv3d",
    "x.Print()": f"{LACKS} AscendC::LocalTensor::Print",
    "TQue<TPosition::A1, 1> in": f"{LACKS} AscendC::TPosition::A1",
    "[](auto tensor) { Digamma(tensor, tensor); }(x)": f"{LACKS} Digamma",
    "Abs(x, x)": "the simulator has no such form of Abs",
    "DTYPE_X value": "DTYPE_X is a macro that CANN's build sets: give it in defines",
    "GET_TILING_DATA(data, y)": "GET_TILING_DATA needs REGISTER_TILING_DEFAULT",
    '#include "acl/acl.h"': "acl/acl.h is not among the simulator's headers",
}


def error_of(body, folder):
    source = folder / "lacking.cpp"
    source.write_text(
        '#include "kernel_operator.h"\nusing namespace AscendC;\n'
        f"void lacking(GM_ADDR y) {{ LocalTensor<float> x;\n{body}\n; }}\n"
    )
    with pytest.raises(SimulationError) as caught:
        Kernel(source, "ascend910b")
    assert caught.value.rule == "compile"
    return str(caught.value)


@pytest.mark.parametrize(
    ("compiler", "body"),
    [
        pytest.param(compiler, body, marks=() if compiler == "g++" and index == 0 else pytest.mark.slow)
        for compiler in ("g++", "clang++")
        for index, body in enumerate(CASES)
    ],
)
def test_a_missing_name_is_one_line(compiler, body, tmp_path, monkeypatch):
    if not shutil.which(compiler):
        pytest.skip(f"{compiler} is not installed")
    monkeypatch.setenv("CXX", compiler)
    (line,) = error_of(body, tmp_path).splitlines()
    # clang++ leaves the namespace out of a class's name.
    assert f"lacking.cpp:4: {CASES[body]}".replace("AscendC::", "") in line.replace("AscendC::", "")


def test_any_other_error_keeps_the_compilers_words(tmp_path):
    first, *rest = error_of('static_assert(false, "as written")', tmp_path).splitlines()
    assert first.endswith("lacking.cpp does not compile:")
    assert any("error" in line and "as written" in line for line in rest)
