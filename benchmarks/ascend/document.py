"""Rewrites the generated tables of a page under docs/."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

DOCS = Path(__file__).resolve().parents[2] / "docs"


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """A heading that starts with ">" is that of a column of numbers."""
    rule = ["---:" if heading.startswith(">") else "---" for heading in header]
    lines = [[heading.lstrip(">") for heading in header], rule, *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def rewrite(page: Path, sections: dict[str, str]) -> None:
    """Puts each section between its `<!-- name -->` and `<!-- /name -->`."""
    text = page.read_text()
    for name, body in sections.items():
        match = re.search(f"<!-- {name} -->\n(.*?)<!-- /{name} -->", text, re.S)
        if not match:
            raise ValueError(f"{page} has no section marked {name}")
        text = f"{text[: match.start(1)]}\n{body}\n\n{text[match.end(1) :]}"
    page.write_text(text)
