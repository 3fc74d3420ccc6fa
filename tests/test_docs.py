"""The manual's examples run and print what they say, and its tables and links are true."""

import re
import runpy
from pathlib import Path

import mindspore as ms
import pytest

from ms_ops._core.dtypes import DTYPES
from ms_ops._ops import catalog
from tests.backends import declared_rows

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
EXAMPLES = {
    f"{page.stem}-{number}": code
    for page in PAGES
    for number, code in enumerate(re.findall(r"(?ms)^```python\n(.*?)^```", page.read_text()))
    if re.search(r"(?m)^print\(.*\)  # ", code)
}


@pytest.mark.cpu_device
@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_prints_what_its_comments_say(name, tmp_path, capsys):
    script = tmp_path / "example.py"
    script.write_text(EXAMPLES[name])
    try:
        runpy.run_path(str(script))
    finally:
        ms.set_context(mode=ms.PYNATIVE_MODE)
    assert capsys.readouterr().out.splitlines() == re.findall(r"(?m)^print\(.*\)  # (.*)", EXAMPLES[name])


def support_table(op):
    assert declared_rows(op, "ascend910b") == declared_rows(op, "ascend910_93")
    lines = ["| Tensor | 310P | 910B and 910_93 add | 950 and the CPU add |", "|---|---|---|---|"]
    for place, (name, _) in enumerate(catalog.OPERATORS[op].tensors):
        cells, earlier = [], set()
        for family in ("ascend310p", "ascend910b", "ascend950"):
            dtypes = {row[place] for row in declared_rows(op, family)}
            assert dtypes >= earlier
            cells.append(", ".join(one for one in DTYPES if one in dtypes - earlier))
            earlier = dtypes
        lines.append(f"| `{name}` | {' | '.join(cells)} |")
    return "\n".join(lines)


@pytest.mark.parametrize("op", catalog.FOLDERS)
def test_an_operators_page_has_an_example_and_its_dtypes(op):
    assert f"{op}-0" in EXAMPLES
    table = support_table(op)
    assert table in (ROOT / "docs" / "operators" / f"{op}.md").read_text(), f"the table should be:\n{table}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", linked.read_text())
            assert anchor in [re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings]
