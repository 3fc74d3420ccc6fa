"""Finds the barrier, flag and queue steps in kernel sources, and copies these with each step removable."""

import re
import shutil
import zlib
from pathlib import Path
from typing import NamedTuple

TABLE_SIZE = 1 << 16

# Removing one of these together with its partner can pass where removing it alone would fail.
PAIRED = {"SetFlag", "WaitFlag", "AllocTensor", "EnQue", "DeQue", "FreeTensor"}
PAIRED |= {"CrossCoreSetFlag", "CrossCoreWaitFlag"}
_CANN_STEPS = PAIRED | {"PipeBarrier", "SyncAll", "LocalMemBar"}

_COMMENT_OR_STRING = re.compile(r'//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"', re.S)
_SIMPLE_VOID_FUNCTION = re.compile(r"\bvoid\s+(\w+)\s*\([^()]*\)\s*(?:const\s*)?\{([^{}]*)\}")
_RECEIVER = r"(?:\w+(?:\[[^\]]*\]|\(\))?(?:\.|->|::))*(?:template\s+)?"


class Step(NamedTuple):
    file: str
    line: int
    name: str
    text: str
    start: int
    end: int

    def __str__(self):
        return f"{self.file}:{self.line}: {self.text}"


def _code(source):
    """Blanks comments and strings, and keeps every position."""
    return _COMMENT_OR_STRING.sub(lambda match: re.sub(r"[^\n]", " ", match[0]), source)


def _call_pattern(names):
    return re.compile(rf"(?<![\w.>:]){_RECEIVER}\b({'|'.join(sorted(names))})\s*(?:<[^();]*>)?\s*\(")


def step_names(sources):
    """CANN's steps, and the functions that do nothing else: each call of such a helper is a step too."""
    functions = [found for source in sources for found in _SIMPLE_VOID_FUNCTION.findall(_code(source))]
    names = set(_CANN_STEPS)
    while True:
        call = _call_pattern(names)
        helpers = {
            name
            for name, body in functions
            if call.search(body)
            and all(call.search(part) or "EventID" in part for part in body.split(";")[:-1])
        }
        if helpers <= names:
            return names
        names |= helpers


def find(file, source, names):
    code = _code(source)
    for match in _call_pattern(names).finditer(code):
        end, depth = match.end(), 1
        while depth:
            depth += {"(": 1, ")": -1}.get(code[end], 0)
            end += 1
        declared = re.search(r"\bvoid\s+$", code[: match.start()]) or re.match(
            r"\s*(const\s*)?\{", code[end:]
        )
        if not declared:
            text = " ".join(source[match.start() : end].split())
            yield Step(file, code.count("\n", 0, match.start()) + 1, match[1], text, match.start(), end)


def instrument(project, copy):
    """Writes the project to `copy`, and returns its steps by their places in the table."""
    files = sorted(path for path in (project / "op_kernel").rglob("*") if path.suffix in (".h", ".cpp"))
    sources = {path.relative_to(project).as_posix(): path.read_text() for path in files}
    names = step_names(sources.values())
    shutil.rmtree(copy, ignore_errors=True)
    copy.mkdir(parents=True)
    (copy / "op_host").symlink_to(project / "op_host")
    shutil.copy(Path(__file__).with_name("step.h"), copy)

    steps = {}
    for file, source in sources.items():
        for step in reversed(list(find(file, source, names))):
            # A number that depends on the step's place alone lets other files' builds stay in the cache.
            number = zlib.crc32(f"{file}:{step.start}".encode()) % TABLE_SIZE
            while number in steps:
                number = (number + 1) % TABLE_SIZE
            steps[number] = step
            call = source[step.start : step.end]
            source = f"{source[: step.start]}MUTATION_STEP({number}, {call}){source[step.end :]}"
        (copy / file).parent.mkdir(parents=True, exist_ok=True)
        (copy / file).write_text(f'#include "{"../" * file.count("/")}step.h"\n#line 1 "{file}"\n{source}')
    return steps
