import pytest

from ms_ops._cann.toolkit import FAMILIES
from ms_ops._tools.check import lint, variants
from ms_ops.sim import _operators

VECTOR = "__simd_vf__ inline void Function(uint16_t n, __ubuf__ float* p) {{ {} }}"
SCOPE = "void Function(uint16_t n, AscendC::LocalTensor<float> t, float* p) {{ __VEC_SCOPE__ {{ {} }} {} }}"
COUNTED = "for (uint16_t i = 0; i < n; ++i)"
TEMPLATE = "template <class T> float F(T v) {{ return v; }}\nfloat G({} v) {{ return F(v); }}"


def rule(chip, message, frame, faulty, twin):
    """What the message must say of the faulty code. Its twin is correct."""
    return f"ascend{chip}", message, frame.format(*faulty.split("|")), frame.format(*twin.split("|"))


RULES = {
    "double literal": rule("910b", "no double", "float F(float v) {{ return v * {}; }}", "100.0", "100.0f"),
    "double variable": rule("950", "no double", "struct S {{ {} sum; }};", "double", "float"),
    "double macro": rule("310p", "no double", "#define HALF {}\nconstexpr float k = HALF;", "0.5", "0.5f"),
    "to float": rule("910b", "unsigned to float", "float F({} n) {{ return 1.0f / n; }}", "uint32_t", "int"),
    "to unsigned": rule("910b", "to unsigned", "uint32_t F(float v) {{ return {}; }}", "v", "int(v)"),
    "assignment": rule("910b", "to unsigned", "void F({}& n, float v) {{ n *= v; }}", "uint32_t", "int"),
    "in this dtype row": rule("910b", "unsigned to float", TEMPLATE, "DTYPE_X", "int8_t"),
    "global": rule("310p", "constexpr", "{} int kSize = 8;", "const", "constexpr"),
    "static": rule("310p", "constexpr", "int F() {{ static {} int n = 1; return n; }}", "", "constexpr"),
    "if": rule("950", "no branches", VECTOR, "if (n) ++p;", "if constexpr (true) ++p;"),
    "conditional": rule("950", "no branches", VECTOR, "p += n ? 1 : 2;", "p += sizeof(int) > 2 ? n : 0;"),
    "branch in a scope": rule("950", "no branches", SCOPE, "if (n) ++p;|", "|if (n) ++p;"),
    "tensor in a scope": rule("950", "tensor", SCOPE, "t.GetPhyAddr();|", "|t.GetPhyAddr();"),
    "wide counter": rule("950", "a loop", VECTOR, COUNTED.replace("16", "32") + ";", COUNTED + ";"),
    "start": rule("950", "a loop", VECTOR, COUNTED.replace("0", "1") + ";", COUNTED + ";"),
    "step": rule("950", "a loop", VECTOR, COUNTED.replace("++i", "i += 2") + ";", COUNTED + ";"),
    "while": rule("950", "a loop", VECTOR, "while (n--);", COUNTED + ";"),
}


def linted(tmp_path, chip, code):
    source = tmp_path / "kernel.cpp"
    source.write_text(f'#include "kernel_operator.h"\n{code}\n')
    return lint.check(variants.Variant(source, chip, (("x", "uint8"),)))


@pytest.mark.parametrize(("chip", "message", "faulty", "twin"), RULES.values(), ids=RULES)
def test_a_fault_is_found_and_its_twin_passes(tmp_path, chip, message, faulty, twin):
    faults = linted(tmp_path, chip, faulty)
    assert faults
    for fault in faults:
        assert message in fault.message
        assert fault.file == tmp_path / "kernel.cpp" and fault.line in (2, 3)
    assert linted(tmp_path, chip, twin) == []


def test_a_rule_of_one_chip_leaves_the_others_alone(tmp_path):
    assert linted(tmp_path, "ascend910b", "const int kSize = 8;") == []


def test_code_that_does_not_compile_is_a_fault(tmp_path):
    (fault,) = linted(tmp_path, "ascend910b", "int F() { return undeclared; }")
    assert "undeclared" in fault.message


@pytest.mark.parametrize("op_type", _operators.op_types())
@pytest.mark.slow
def test_our_kernels_keep_the_rules(op_type):
    every = variants.distinct(one for family in FAMILIES for one in variants.of_operator(op_type, family))
    chosen = variants.covering(every)
    assert {(v.chip, pair) for v in chosen for pair in v.row} == {(v.chip, p) for v in every for p in v.row}
    assert [f"{variant}: {fault}" for variant in chosen for fault in lint.check(variant)] == []
