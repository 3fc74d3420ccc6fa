"""Writes the C++ that follows from the operators' declarations: `python -m ms_ops._tools.generate`.

The files are checked in, so that neither CANN's build nor CMake needs Python.
"""

import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence

from ms_ops._core import attribute, dtypes, sources
from ms_ops._core.operator import LEADING, Operator, Output, camel_case
from ms_ops._ops import catalog

_HEADER = """\
// Generated from ms_ops/_ops/{folder}/declaration.py by `python -m ms_ops._tools.generate`.
// clang-format off
#pragma once

{body}
"""

_SIGNATURE = """\
#include "../common/signature.h"

namespace ms_ops {{

{types}struct {Op}Call {{
  using Problem = struct {Op}Problem;
  {members}

  static const char* Name() {{ return "{name}"; }}
  static DTypeRows Rows() {{
    {rows}
  }}
  template <typename Visitor>
  void Visit(Visitor&& visitor) {{
    {visits}
  }}
  Verdict Check(Verdict verdict = Verdict(Name())) const {{
    {checks}
    return verdict;
  }}
  std::array<OutputSpec, {count}> Outputs() const {{
    {outputs}
  }}
}};

}}  // namespace ms_ops"""


def _braced(items: Iterable[object]) -> str:
    return "{" + ", ".join(map(str, items)) + "}"


def _dtype(name: str) -> str:
    return f"DType::{dtypes.TABLE[name].enumerator}"


def _dtypes(names: Sequence[str]) -> str:
    return "FloatTypes()" if names == dtypes.FLOATS else _braced(map(_dtype, names))


def _lines(statements: Iterable[str], indent: str = "    ") -> str:
    """Long statements are broken at spaces, other than those inside a string literal."""
    wrapper = textwrap.TextWrapper(
        110, indent, indent + "    ", break_long_words=False, break_on_hyphens=False
    )
    glued = (re.sub(r'"[^"]*"', lambda text: text[0].replace(" ", "\0"), one) for one in statements)
    return "\n".join(map(wrapper.fill, glued)).lstrip().replace("\0", " ")


def _shape(operator: Operator, pattern: str) -> str:
    axes = [operator.axes[axis] for axis in pattern.split() if axis != LEADING]
    extents = _braced(f"{name}.FromEnd({place})" for name, place in axes)
    if LEADING not in pattern:
        return extents
    name, following = operator.axes[LEADING]
    return f"WithTail({name}.shape, {following}, {extents})" if following or axes else f"{name}.shape"


def _types(operator: Operator) -> Iterator[str]:
    for one in operator.options.values():
        if one.numbering and one.enumerators:
            values = zip(one.enumerators, one.numbering.values(), strict=True)
            yield f"enum class {one.cpp_type} : int32_t {_braced(f'{name} = {n}' for name, n in values)};\n\n"
    if operator.attributes:
        fields = "".join(f"  {one.cpp_type} {name};\n" for name, one in operator.attributes.items())
        yield f"struct {camel_case(operator.name)}Options {{\n{fields}}};\n\n"


def _members(operator: Operator) -> Iterator[str]:
    yield f"TensorSpec {', '.join(operator.inputs)};"
    if operator.attributes:
        yield f"{camel_case(operator.name)}Options options;"
    places = _braced(map(list(operator.inputs).index, operator.updated))
    yield f"static std::vector<size_t> Updated() {{ return {places}; }}"
    for limit in operator.limits.values():
        yield f"static constexpr int kMax{camel_case(limit.unit)} = {limit.most};"
    for name, output in operator.outputs.items():
        if output.shape is None:
            yield f"inline Shape {camel_case(name)}Shape() const;  // In shapes.h."


def _checks(operator: Operator) -> Iterator[str]:
    """Those of Operator.bind and Variant.outputs, in the same order."""

    def need(check: str, name: str, *arguments: object) -> str:
        flag = operator.inputs[name].flag
        call = f'verdict.Need{check}("{name}", {name}, {", ".join(map(str, arguments))});'
        return f"if (options.{flag}) {call}" if flag else call

    for name, option in operator.options.items():
        if option.numbering:
            yield f'verdict.NeedChoice("{name}", options.{name}, {_braced(option.numbering.values())});'
        elif option.kind is int:
            yield f'verdict.NeedOption("{name}", options.{name}, options.{name} >= 0);'
        elif option == attribute.magnitude():
            yield f'verdict.NeedMagnitude("{name}", options.{name});'
    for name, declared in operator.inputs.items():
        first = operator.first_with(declared.dtype) or name
        if first == name or operator.inputs[first].flag:
            yield need("DType", name, _dtypes(operator.choices(declared.dtype)))
        if first != name:
            yield need("DType", name, f"{{{first}.dtype}}")
    for name, ranks in operator.ranks.items():
        yield need("Rank", name, *ranks)
    for name, declared in operator.inputs.items():
        if name in operator.matched:
            yield need("Shape", name, _shape(operator, declared.shape or ""), f'"{declared.why}"')
        for axis, (least, most, unit) in operator.limits.items():
            if operator.axes[axis].input == name:
                yield need("Extent", name, operator.axes[axis].place, least, most, f'"{unit}"')


def _output(operator: Operator, name: str, output: Output) -> str:
    if output.dtype in operator.options:
        dtype = f"StoredAs(options.{output.dtype})"
    else:
        dtype = f"{first}.dtype" if (first := operator.first_with(output.dtype)) else _dtype(output.dtype)
    if output.shape is None:
        shape = f"{camel_case(name)}Shape()"
    else:
        shape = f"{like}.shape" if (like := operator.shaped_like(output)) else _shape(operator, output.shape)
    return _braced([f'"{name}"', dtype, shape])


def _signature(operator: Operator) -> str:
    places = _braced(list(operator.columns).index(one.dtype) for _, one in operator.tensors)
    visits = [f'visitor.Input("{name}", {name});' for name in operator.inputs]
    visits += [f'visitor.Attribute("{name}", options.{name});' for name in operator.attributes]
    outputs = _braced(_output(operator, *one) for one in operator.outputs.items())
    return _SIGNATURE.format(
        name=operator.name,
        Op=camel_case(operator.name),
        types="".join(_types(operator)),
        members=_lines(_members(operator), "  "),
        rows=_lines([f"return Combine({_braced(map(_dtypes, operator.columns.values()))}, {places});"]),
        visits=_lines(visits),
        checks=_lines(_checks(operator)),
        count=len(operator.outputs),
        outputs=_lines([f"return {{{outputs}}};"]),
    )


def _cpu_operators(operators: Sequence[Operator]) -> str:
    def row(operator: Operator) -> str:
        read_only = operator.inputs.keys() - operator.updated
        buffers = (
            f"{'const ' * (name in read_only)}{'float' if one.dtype == 'float32' else 'void'}* {name}"
            for name, one in operator.tensors
        )
        return f"  ROW({camel_case(operator.name)}, {operator.name}, {', '.join(buffers)})"

    return "\n".join(
        [
            *(f'#include "op_host/{one.name}/shapes.h"' for one in operators),
            "#ifdef MS_OPS_ISA  // While the kernels of an instruction set are compiled.",
            *(f'#include "op_cpu/{one.name}/kernel.h"' for one in operators),
            "#endif\n",
            "// Each operator's names, and the buffers that its kernel takes after a schedule and a problem.",
            " \\\n".join(["#define MS_OPS_OPERATORS(ROW)", *map(row, operators)]),
        ]
    )


def files() -> dict[str, str]:
    """The text of each generated file, by its path in the checkout."""
    operators = [catalog.OPERATORS[folder] for folder in catalog.FOLDERS]
    texts = {"op_cpu/operators.h": _HEADER.format(folder="<op>", body=_cpu_operators(operators))}
    for one in operators:
        texts[f"op_host/{one.name}/signature.h"] = _HEADER.format(folder=one.name, body=_signature(one))
    return texts


if __name__ == "__main__":
    for name, text in files().items():
        path = sources.root() / name
        if not path.exists() or path.read_text() != text:
            path.parent.mkdir(exist_ok=True)
            path.write_text(text)
            print(f"wrote {name}")
