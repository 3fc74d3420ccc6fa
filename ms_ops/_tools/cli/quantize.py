"""Quantize a float model folder into a new folder, which ms_ops.load_pretrained reads.

It builds no network, and holds one tensor at a time. Embeddings and output heads get int8, and routers stay
float.
"""

import argparse
from pathlib import Path

from tqdm import tqdm  # type: ignore[import-untyped]

from ms_ops._convert.pretrained import convert
from ms_ops._convert.pretrained.contents import read_folder
from ms_ops.nn._scheme import SCHEMES, Scheme


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", type=Path, metavar="FOLDER", help="config.json and safetensors files")
    add("out", type=Path, metavar="OUT", help="a new or empty folder")
    add("--scheme", required=True, type=str.lower, choices=SCHEMES)
    add(
        "--group-size", type=int, help="the weights that share a scale (default: 32 for int4, a row for int8)"
    )
    add("--skip", nargs="+", action="extend", default=[], metavar="PATTERN", help="layers to leave float")


def run(args: argparse.Namespace) -> int:
    if args.group_size is not None and args.group_size < 1:
        raise ValueError(f"--group-size is {args.group_size}; it must be 1 or more")
    convert.check_target(args.out)
    contents = read_folder(args.folder)
    if contents.layers:
        raise ValueError(f"{args.folder} is quantized already, in the format {contents.format}")
    chosen = convert.choose(contents, Scheme.read("quantize", args.scheme, args.group_size), args.skip)
    size = sum(one.size for one in contents.tensors.values())
    with tqdm(desc="quantizing", total=size, unit="B", unit_scale=True, unit_divisor=1024) as bar:
        convert.write_folder(args.folder, args.out, contents, chosen, bar.update)
    worst = max(chosen.layers, key=lambda name: chosen.notes[name].error or 0)
    sizes = f"{size / 2**20:.1f} -> {(args.out / 'model.safetensors').stat().st_size / 2**20:.1f} MiB"
    print(f"Wrote {args.out}: {len(chosen.layers)} quantized layers, {sizes}.")
    print(f"The largest error of a weight is {chosen.notes[worst].error:.1%}, in {worst}.")
    return 0
