"""compressed-tensors, as llm-compressor writes it: `pack-quantized` and `int-quantized`."""

import numpy as np

from ms_ops._convert.file_format import Entry
from ms_ops._convert.pretrained import coded, names
from ms_ops._convert.pretrained.coded import Coded, Parts
from ms_ops._convert.pretrained.settings import Settings
from ms_ops._convert.tensor_file import Stored
from ms_ops._core.dtypes import FLOATS
from ms_ops.nn._scheme import Arrays, slices

_FORMATS = ("pack-quantized", "int-quantized", "naive-quantized")
_INTEGERS = ("int8", "int32", "int64")


def layers(settings: Settings, tensors: dict[str, Stored]) -> dict[str, Coded]:
    for key in ("kv_cache_scheme", "transform_config"):
        if settings.get(dict, key):
            settings.refuse(f"a {key}")
    if (sparsity := settings.section("sparsity_config").get(str, "format", default="dense")) != "dense":
        settings.refuse(f"the sparse format {sparsity!r}")
    sections = settings.section("config_groups")
    groups = [sections.section(key.lower()) for key in settings.need(dict, "config_groups")]
    layouts = [group.get(str, "format") or settings.need(str, "format") for group in groups]
    for group, layout in zip(groups, layouts, strict=True):
        _check_group(group, layout)
    found = {}
    for name in coded.layers_with("weight_scale", tensors):
        parts = Parts(name, tensors, settings)
        place = _group_of(parts, groups)
        found[name] = _layer(parts, groups[place], layouts[place] == "pack-quantized")
    return found


def _in_words(values: Settings) -> str:
    kind = f"{values.get(str, 'type', default='int')}{values.get(int, 'num_bits', default=8)}"
    return f"{kind} by {_strategy(values)}"


def _strategy(values: Settings) -> str:
    implied = {0: "tensor", -1: "channel"}.get(values.get(int, "group_size", default=0), "group")
    return values.get(str, "strategy", default=implied)


def _check_group(group: Settings, layout: str) -> None:
    weights, inputs = group.section("weights"), group.section("input_activations")
    if layout not in _FORMATS or not weights:
        what = f" ({_in_words(weights)})" if weights else " without quantized weights"
        group.refuse(f"the format {layout!r}{what}", "'pack-quantized' and 'int-quantized'")
    if _in_words(weights) not in [
        f"int{bits} by {one}" for bits in (4, 8) for one in ("tensor", "channel", "group")
    ]:
        group.refuse(f"weights in {_in_words(weights)}", "int4 and int8, by tensor, channel or group")
    if group.section("output_activations"):
        group.refuse("quantized output_activations")
    if inputs:
        if is_dynamic := _in_words(inputs).startswith("int8") and inputs.get(bool, "dynamic"):
            is_known = _strategy(inputs) == "token" and inputs.get(bool, "symmetric", default=True)
        else:
            is_known = _in_words(inputs) == "int8 by tensor"
        if not is_known:
            symmetry = "symmetric" if inputs.get(bool, "symmetric", default=True) else "asymmetric"
            group.refuse(
                f"{'dynamic ' if is_dynamic else ''}{symmetry} inputs in {_in_words(inputs)}",
                "int8 that is static by tensor, or dynamic and symmetric by token",
            )


def _group_of(parts: Parts, groups: list[Settings]) -> int:
    """A layer's own name comes first, then patterns in alphabetical order, then the name of its class."""
    ranked = []
    for place, group in enumerate(groups):
        for target in map(str, group.need(list, "targets")):
            if target == parts.layer:
                ranked.append((0, target, place))
            elif target.startswith("re:"):
                ranked += [(1, target, place)] if coded.matches(target[3:], parts.layer, group) else []
            elif target.isidentifier() and not target.islower() or target in ("linear", "embedding"):
                ranked.append(
                    (
                        2 if ("embedding" in target.lower()) == names.is_table(parts.layer) else 3,
                        target,
                        place,
                    )
                )
    if not ranked:
        parts.contradict(f"{parts.peek('weight_scale')} belongs to a layer that no group targets")
    return min(ranked)[-1]


def _layer(parts: Parts, group: Settings, is_packed: bool) -> Coded:
    weights, inputs = group.section("weights"), group.section("input_activations")
    bits, strategy = weights.get(int, "num_bits", default=8), _strategy(weights)
    if is_packed:
        weight = parts.take("weight_packed", ("int32",), (-1, -1))
        true_shape = parts.take("weight_shape", _INTEGERS, (2,))
        channels, depth = true_shape.read().tolist()
        if weight.shape != (channels, -(-depth * bits // 32)):
            parts.contradict(
                f"{weight} has shape {list(weight.shape)}, which is not {[channels, depth]} in {bits} bits"
            )
    else:
        weight = parts.take("weight", ("int8",), (-1, -1))
        channels, depth = weight.shape
    is_static = bool(inputs) and not inputs.get(bool, "dynamic")
    size = weights.need(int, "group_size") if strategy == "group" else -1
    scheme = coded.scheme_for(bits, 8 if inputs else 16, size, depth, static_inputs=is_static)
    _, group_size, groups = scheme.groups(depth)

    shapes = [(1,), (), (1, 1)] if strategy == "tensor" else [(channels, groups)]
    scale, zero_point = parts.take("weight_scale", FLOATS, *shapes), None
    if (stored := parts.peek("weight_zero_point")) or not weights.get(bool, "symmetric", default=True):
        if stored and stored.dtype == "int32" and strategy != "tensor":
            shapes = [(-(-channels * bits // 32), groups)]
        zero_point = parts.take("weight_zero_point", _INTEGERS, *shapes)
    take = parts.take if _needs_g_idx(weights) else parts.take_if_there
    order = coded.column_order(take("weight_g_idx", _INTEGERS, (depth,)), group_size, groups)
    entry = Entry(scheme._replace(reordered=order is not None), (channels, depth))
    if is_static:
        input_scale = parts.take("input_scale", FLOATS, (1,), ())
        take = parts.take_if_there if inputs.get(bool, "symmetric", default=True) else parts.take
        input_zero_point = take("input_zero_point", _INTEGERS, (1,), ())

    def read() -> Arrays:
        if is_packed:
            codes = np.ascontiguousarray(coded.signed(weight.read(), bits)[:, : -(-depth * bits // 8)])
        else:
            codes = coded.from_int8(entry, weight, parts)
        offset = None
        if zero_point is not None:
            zeros = zero_point.read()
            if zeros.dtype == np.int32 and strategy != "tensor":
                zeros = coded.unpacked(coded.signed(zeros.T, bits), bits)[:, :channels].T
            offset = np.broadcast_to(-zeros.astype(np.float32), (channels, groups))
        arrays = coded.held(
            entry, codes, np.broadcast_to(coded.finite(scale), (channels, groups)), offset, order
        )
        if is_static:
            arrays |= coded.static_inputs(input_scale, input_zero_point)
            sums = [
                entry.scheme.decode(arrays, rows, depth).sum(1, np.float64) for rows in slices(entry.shape)
            ]
            arrays["input_bias"] = (
                -arrays["input_offset"] * arrays["input_scale"] * np.concatenate(sums)
            ).astype(np.float32)
        return arrays

    return Coded(entry, parts.taken, read)


def _needs_g_idx(weights: Settings) -> bool:
    orders = {str(values.get("actorder")).lower() for values in weights.sources.values()}
    return not orders.isdisjoint({"group", "dynamic"})
