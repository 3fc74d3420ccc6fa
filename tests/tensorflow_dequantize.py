"""Writes TensorFlow's results on seeded cases to a file. It crashes if it shares a process with MindSpore."""

import itertools
import pickle
import sys
from pathlib import Path

import numpy as np
import tensorflow as tf

QUANTIZED = {np.int8: tf.qint8, np.uint8: tf.quint8, np.int32: tf.qint32}

rng, cases = np.random.default_rng(1), []
for dtype, mode in itertools.product(QUANTIZED, ("MIN_COMBINED", "MIN_FIRST", "SCALED")):
    limits = np.iinfo(dtype)
    # TensorFlow wraps int32 codes within 64 of the largest.
    x = rng.integers(limits.min, limits.max - 64 * (dtype == np.int32), 256, dtype, endpoint=True)
    for lo, hi in np.sort(rng.standard_normal((100, 2)).astype(np.float32) * 10):
        y = tf.raw_ops.Dequantize(
            input=tf.bitcast(x, QUANTIZED[dtype]), min_range=lo, max_range=hi, mode=mode
        )
        cases.append(((x, lo, hi, mode), y.numpy()))
Path(sys.argv[1]).write_bytes(pickle.dumps(cases))
