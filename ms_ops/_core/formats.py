"""The number formats in NumPy: int4 packing, and HiFloat8, which ml_dtypes lacks."""

import functools

import numpy as np

_HIFLOAT8_NAN = 0x80
_HIFLOAT8_INFINITY = 0x6F
# After the sign bit, a prefix gives the exponent's width. The bits that are left are the fraction.
_HIFLOAT8_EXPONENT_WIDTHS = {"11": 4, "10": 3, "01": 2, "001": 1, "0001": 0}


def pack_int4(codes: np.ndarray) -> np.ndarray:
    nibbles = codes.astype(np.uint8) & 0xF
    return (nibbles[..., 0::2] | nibbles[..., 1::2] << 4).view(np.int8)


def unpack_int4(packed: np.ndarray) -> np.ndarray:
    pairs = np.ascontiguousarray(packed).view(np.int8)
    return np.stack([pairs << 4 >> 4, pairs >> 4], axis=-1).reshape(*pairs.shape[:-1], pairs.shape[-1] * 2)


def _hifloat8_magnitude(code: int) -> float:
    bits = f"{code:07b}"
    for prefix, width in _HIFLOAT8_EXPONENT_WIDTHS.items():
        if bits.startswith(prefix):
            field, fraction = bits[len(prefix) :][:width], bits[len(prefix) + width :]
            exponent = int("1" + field[1:], 2) * (-1 if field[0] == "1" else 1) if width else 0
            return int("1" + fraction, 2) * 2.0 ** (exponent - len(fraction))
    return 2.0 ** (code - 23) if code else 0.0


@functools.cache
def _hifloat8_values() -> np.ndarray:
    magnitudes = np.array([_hifloat8_magnitude(code) for code in range(128)], np.float32)
    magnitudes[_HIFLOAT8_INFINITY] = np.inf
    values = np.concatenate([magnitudes, -magnitudes])
    values[_HIFLOAT8_NAN] = np.nan
    return values


def decode_hifloat8(codes: np.ndarray) -> np.ndarray:
    return np.asarray(_hifloat8_values()[codes])


def encode_hifloat8(values: np.ndarray) -> np.ndarray:
    """The nearest codes, with ties away from zero, saturating."""
    codes = np.argsort(_hifloat8_values()[:128])[:-1]
    magnitudes = _hifloat8_values()[codes]
    nearest = codes[np.searchsorted((magnitudes[:-1] + magnitudes[1:]) / 2, np.abs(values), side="right")]
    signed = np.where((values < 0) & (nearest != 0), nearest | 0x80, nearest)
    return np.where(np.isnan(values), _HIFLOAT8_NAN, signed).astype(np.uint8)
