"""List the layers, schemes and sizes of a model folder, or of a file that ms_ops.save wrote."""

import argparse
import math
import re
from pathlib import Path

from ms_ops._convert.pretrained.contents import read_folder, read_own_file
from ms_ops._convert.tensor_file import TensorFile
from ms_ops._core.shape import Shape
from ms_ops.nn._scheme import Scheme

Row = tuple[
    str, str, Shape, int
]  # A name, a scheme, the shape of the float weight, and the bytes in the files.


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", type=Path, metavar="PATH")


def _in_words(scheme: Scheme) -> str:
    words = [scheme.name, f"groups of {scheme.group_size}" if scheme.group_size else "per channel"]
    return ", ".join(words + ["act-order"] * scheme.reordered + ["static inputs"] * scheme.static_inputs)


def _in_counting_order(row: Row) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(8), row[0])


def run(args: argparse.Namespace) -> int:
    if args.path.is_file():
        file = TensorFile(args.path)
        if file.metadata.get("format") != "ms_ops":
            raise ValueError(
                f"{args.path} was not written by ms_ops.save; name its folder, which has its settings"
            )
        contents = read_own_file(file)
    else:
        contents = read_folder(args.path)
    rows: list[Row] = [
        (name, _in_words(one.entry.scheme), one.entry.shape, sum(part.size for part in one.sources))
        for name, one in contents.layers.items()
    ]
    matrices = [one for one in contents.tensors.values() if len(one.shape) > 1]
    rows += [(one.name.removesuffix(".weight"), one.dtype, one.shape, one.size) for one in matrices]
    rows.sort(key=_in_counting_order)
    rest = [one for one in contents.tensors.values() if len(one.shape) < 2]
    rest_row = (
        "other tensors",
        "",
        (sum(math.prod(one.shape) for one in rest),),
        sum(one.size for one in rest),
    )
    rows += [rest_row] if rest else []
    rows.append(("total", "", (sum(math.prod(row[2]) for row in rows),), sum(row[3] for row in rows)))

    table = [("layer", "scheme", "shape", "KiB", "bits")] + [
        (
            name,
            scheme,
            " x ".join(map(str, shape)),
            f"{size / 1024:.1f}",
            f"{8 * size / max(math.prod(shape), 1):.2f}",
        )
        for name, scheme, shape, size in rows
    ]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    print(f"{args.path}: {contents.format}, {len(contents.layers)} quantized layers")
    for line in table:
        print(
            "  ".join(
                f"{cell:{side}{width}}" for cell, side, width in zip(line, "<<>>>", widths, strict=True)
            )
        )
    return 0
