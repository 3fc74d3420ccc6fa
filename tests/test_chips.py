import pytest

from ms_ops._core import chips


def test_a_family_stands_for_one_of_its_own_versions():
    assert list(chips.FAMILIES) == ["ascend310p", "ascend910b", "ascend910_93", "ascend950"]
    for family, chip in chips.FAMILIES.items():
        assert chip.family == family
        assert chips.SOCS[chip.soc] is chip


@pytest.mark.parametrize("name", [*chips.FAMILIES, *chips.SOCS])
def test_letter_case_does_not_matter(name):
    chip = chips.find(name)
    assert name in (chip.soc, chip.family)
    assert chips.find(name.upper()) is chips.find(name.lower()) is chip


def test_the_columns_are_read_in_order():
    chip = chips.find("Ascend910B4")
    assert (chip.cores, chip.mhz, chip.l2_mib, chip.ub_usable_bytes) == (40, 1500, 96, 184 * 1024)
    assert chip.macros == ("__NPU_ARCH__=2201", "__CCE_AICORE__=220", "__DAV_C220__")
