"""Boils a compiler's output down to one line, when the cause is a name that the simulator lacks."""

import os
import re

from .store import BuildError

_ERROR = re.compile(r"^(?P<file>.+?):(?P<line>\d+):\d+: (?:fatal )?error: (?P<text>.*)$", re.M)

# How g++ and clang++ say it, with their quotes made plain.
_UNKNOWN = [
    re.compile(pattern)
    for pattern in (
        r"^'(?P<name>[\w:]+)' (?:was not declared|has not been declared|does not name a type)",
        r"^'(?P<name>\w+)' (?:is not a member of|in (?:\w+ )?(?=')) ?'(?:\w+ )?(?P<scope>[\w:]+)",
        r"^'(?:const )?(?:\w+ )?(?P<scope>[\w:]+).* has no member named '(?P<name>\w+)'",
        r"^there are no arguments to '(?P<name>\w+)'",
        r"^variable or field '\w+' declared void(?P<name>)",  # The next error names the parameter's type.
        r"^(?:use of undeclared identifier|unknown type name) '(?P<name>\w+)'",
        r"^no (?:member|type|template) named '(?P<name>\w+)'(?: in (?:namespace )?'(?P<scope>[\w:]+))?",
    )
]
_NO_HEADER = re.compile(r"^(?:(.+): No such file or directory|'(.+)' file not found)$")
_NO_OVERLOAD = re.compile(r"^no matching (?:member )?function for call to '(.*?)'?(?: \{aka.*)?$")
_MOST_NAMES = 8


def _unknown_name(text: str) -> str | None:
    for pattern in _UNKNOWN:
        if found := pattern.match(text):
            scope = found.groupdict().get("scope")
            return (f"{scope}::" if scope else "") + found["name"]
    return None


def _has_our_candidates(notes: str) -> bool:
    return bool(re.search(r"^\S*sim/(include|reg)/\S+ note: candidate", notes, re.M))


class MissingHeaderError(BuildError):
    def __init__(self, place: str, header: str) -> None:
        super().__init__(f"{place}: {header} is not among the simulator's headers, nor in include_dirs")
        self.header = header


def explain(output: str) -> BuildError | None:
    """None if the first error is of another kind."""
    output = output.replace("\u2018", "'").replace("\u2019", "'")
    errors = list(_ERROR.finditer(output))
    if not errors:
        return None
    first = errors[0]
    place, text = f"{os.path.basename(first['file'])}:{first['line']}", first["text"]
    if header := _NO_HEADER.match(text):
        return MissingHeaderError(place, header[1] or header[2])
    notes = output[first.end() : errors[1].start() if errors[1:] else None]
    if (call := _NO_OVERLOAD.match(text)) and _has_our_candidates(notes):
        return BuildError(f"{place}: the simulator has no such form of {call[1].replace('AscendC::', '')}")
    if _unknown_name(text) is None:
        return None
    names = list(dict.fromkeys(name for error in errors if (name := _unknown_name(error["text"]))))
    if not names:
        return None
    if names[0] == "SimDefaultTiling":
        return BuildError(f"{place}: GET_TILING_DATA needs REGISTER_TILING_DEFAULT to name the tiling struct")
    if re.fullmatch(r"(ORIG_)?DTYPE_\w+", names[0]):
        return BuildError(f"{place}: {names[0]} is a macro that CANN's build sets: give it in defines")
    # A failed declaration leaves its variable unknown too. Those start in lower case, and the API does not.
    others = [name for name in names[1:] if re.match(r"[A-Z]", name)][:_MOST_NAMES]
    also = f"; nor {', '.join(others)}" if others else ""
    return BuildError(f"{place}: neither the simulator nor the source declares {names[0]}{also}")
