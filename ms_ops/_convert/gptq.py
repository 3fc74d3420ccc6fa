"""Rounds a weight to int4 so that the layer's outputs change least (GPTQ)."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import scipy.linalg

from ms_ops._convert.calibration import Inputs
from ms_ops.nn._scheme import Arrays, Scheme

# The share of the mean input energy that every channel is assumed to have on top of its own.
_DAMPING = 0.01
# The shares of a group's range to try cutting off, at each end.
_CUTS = (0.025, 0.05, 0.075, 0.1, 0.15)
_WEIGHTS_PER_SEARCH = 2**16  # The search's arrays then stay in the cache.
_WEIGHTS_PER_SWEEP = 2**22  # Each column costs a few NumPy calls, so it should be long.
_COLUMNS_PER_PRODUCT = 64


class _Feedback(NamedTuple):
    order: np.ndarray  # In which to round the columns.
    shares: np.ndarray  # In that order: [i, j] is how much of column i's error a later column j takes.


def encode(
    weight: np.ndarray,
    scheme: Scheme,
    smoothing: np.ndarray | None,
    inputs: Inputs,
    correlations: Iterable[tuple[int, np.ndarray]],
) -> Arrays:
    """As `Scheme.encode`. `correlations` holds those of each expert that got any input."""
    layout = scheme.layout(weight.shape)
    matrices = weight.reshape(-1, *weight.shape[-2:])
    factors = np.ones(inputs.energy.shape, np.float32)
    if smoothing is not None:
        factors[:] = smoothing
    energy = inputs.energy / np.square(factors, dtype=np.float64)
    energy /= np.maximum(energy.mean(-1, keepdims=True), np.finfo(np.float64).tiny)

    ranges = [_clipped_ranges(*one, scheme) for one in zip(matrices, factors, energy, strict=True)]
    grid = scheme.grid(*np.stack(ranges, 1))
    codes = np.empty((len(matrices), *layout["codes"].shape[-2:]), np.int8)

    def fill(at: int, feedback: _Feedback | None) -> None:
        for rows in _row_slices(matrices[at], _WEIGHTS_PER_SWEEP):
            values = matrices[at, rows].astype(np.float32, copy=False) * factors[at]
            rounded = _rounded(values, grid.scale[at, rows], grid.offset[at, rows], scheme, feedback)
            codes[at, rows] = scheme.pack(rounded)

    for expert, correlation in correlations:
        fill(expert, _feedback(correlation, energy[expert], inputs.counts[expert]))
    for expert in np.flatnonzero(~energy.any(-1)):
        fill(expert, None)
    arrays = {"codes": codes, **grid.stored, "smooth_scales": 1 / factors}
    return {name: arrays[name].reshape(spec.shape) for name, spec in layout.items()}


def _row_slices(matrix: np.ndarray, weights: int) -> Iterator[slice]:
    step = max(1, weights // matrix.shape[1])
    return (slice(start, start + step) for start in range(0, len(matrix), step))


def _clipped_ranges(
    matrix: np.ndarray, factors: np.ndarray, energy: np.ndarray, scheme: Scheme
) -> np.ndarray:
    """The low and high of each group, `[2, N, G]`, with the least rounding error weighted by `energy`."""
    channels, depth = matrix.shape
    _, size, groups = scheme.groups(depth)
    padding = (0, groups * size - depth)
    # With a group's members on the first axis, NumPy's loops run along many groups at once.
    importance = np.pad(energy + _DAMPING, padding).astype(np.float32).reshape(groups, size).T[:, None]
    ranges = np.empty((2, channels, groups), np.float32)
    for rows in _row_slices(matrix, _WEIGHTS_PER_SEARCH):
        values = np.pad(matrix[rows].astype(np.float32) * factors, ((0, 0), padding), "edge")
        values = np.ascontiguousarray(values.reshape(-1, groups, size).transpose(2, 0, 1))
        ranges[:, rows] = _search(values, importance, steps=2**scheme.weight_bits - 1)
    return ranges


def _search(values: np.ndarray, importance: np.ndarray, steps: int) -> tuple[np.ndarray, np.ndarray]:
    low, high = values.min(0), values.max(0)
    span = high - low
    unit = (values - low) / np.where(span > 0, span, 1)
    importance = np.ascontiguousarray(np.broadcast_to(importance, unit.shape))

    def error(below: np.ndarray, above: np.ndarray) -> np.ndarray:
        step = (1 - below - above) / steps
        places = (unit - below) / step
        places -= np.rint(places).clip(0, steps)
        return np.einsum("ijk,ijk,ijk->jk", places, places, importance) * step**2

    cuts = np.zeros((2, *low.shape), np.float32)
    least = error(*cuts)
    for end in (0, 1):
        for cut in _CUTS:
            tried = cuts.copy()
            tried[end] = cut
            found = error(*tried)
            cuts, least = np.where(found < least, tried, cuts), np.minimum(found, least)
    return low + cuts[0] * span, high - cuts[1] * span


def _trust(off_diagonal: np.ndarray, live_channels: int, rows: int) -> float:
    """The share of the correlations to believe. The rest would fit these rows at the cost of all others.

    Chance alone gives two channels a squared correlation of 1 / rows. Twice that did best on held-out text,
    as neighbouring tokens are alike. Staying below 1 lets float32 factor the matrix.
    """
    by_chance = 2 * live_channels * (live_channels - 1) / rows
    observed = float(np.einsum("ij,ij->i", off_diagonal, off_diagonal).sum(dtype=np.float64))
    return min(1 - by_chance / observed, 0.999) if observed > by_chance else 0


def _feedback(correlation: np.ndarray, energy: np.ndarray, rows: int) -> _Feedback:
    """Takes columns by falling energy.

    With the inputs' second moments factored as R R', R upper triangular, the output error is the sum over
    columns j of (errors @ R[:, j])^2. Each term is least if errors[:j] @ R[:j, j] / R[j, j] is added to
    column j before it is rounded. That is GPTQ's update, without an inverse.
    """
    rising = np.argsort(energy, kind="stable")  # Cholesky's factor is R backwards.
    moments = correlation.take(rising, 0).take(rising, 1)
    np.fill_diagonal(moments, 0)
    sizes = np.sqrt(energy[rising] * _trust(moments, np.count_nonzero(energy), rows)).astype(np.float32)
    moments *= sizes
    moments *= sizes[:, None]
    np.fill_diagonal(moments, energy[rising] + _DAMPING)
    lower = scipy.linalg.cholesky(moments.T, overwrite_a=True).T
    return _Feedback(rising[::-1], lower[::-1, ::-1] / lower.diagonal()[::-1])


def _rounded(
    values: np.ndarray, scale: np.ndarray, offset: np.ndarray, scheme: Scheme, feedback: _Feedback | None
) -> np.ndarray:
    """The codes of `values`, `[N, K]`, on a grid of `[N, G]`."""
    depth = values.shape[1]
    group_of = np.arange(depth) // scheme.groups(depth)[1]
    least, greatest = np.array(scheme.code_range, np.float32)
    if feedback is None:
        return np.rint(values / scale[:, group_of] - offset[:, group_of]).clip(least, greatest)

    order, shares = feedback
    # A column is a row here. Once it is rounded, it holds its error.
    columns, scale, offset = np.ascontiguousarray(values.T[order]), scale.T.copy(), offset.T.copy()
    codes = np.empty(columns.shape, np.int8)
    for start in range(0, depth, _COLUMNS_PER_PRODUCT):
        block = slice(start, start + _COLUMNS_PER_PRODUCT)
        targets = columns[block] + shares[:start, block].T @ columns[:start]
        within = shares[block, block].T.copy()
        for at, (target, column) in enumerate(zip(targets, order[block], strict=True)):
            group = group_of[column]
            target += within[at, :at] @ columns[start : start + at]
            code = np.rint(target / scale[group] - offset[group])
            codes[column] = np.minimum(np.maximum(code, least), greatest, out=code)
            columns[start + at] -= (code + offset[group]) * scale[group]
    return np.ascontiguousarray(codes.T)
