"""For every call: an undefined block is reported exactly if its contents could change the output."""

import re

import numpy as np
import pytest

from ms_ops.sim import SimulationError
from tests.sim.core.calls import source
from tests.sim.core.cases import BYTES, CHIPS, launch
from tests.sim.core.test_calls import CALLS_BY_CHIP

pytestmark = pytest.mark.slow

BLOCK = 32
# Early ones of a and of b, where the calls work.
BLOCKS = [start + block for start in (0, BYTES // BLOCK) for block in (0, 1, 5, 8, 19)]
# As floats and as integers: zero, very large of each sign, and mixed.
FILLINGS = [bytes([byte]) * BLOCK for byte in (0x00, 0x7B, 0xFB, 0x80, 0xFF)]
FILLINGS += [np.random.default_rng(seed).bytes(BLOCK) for seed in range(2)]


def outcome(calls, chip, request):
    try:
        return launch(source(calls), chip, request).tobytes()
    except SimulationError as error:
        return error.rule


def matters(calls, chip, request, block):
    plain = outcome(calls, chip, request)
    before, after = request.x[: block * BLOCK], request.x[(block + 1) * BLOCK :]
    return any(outcome(calls, chip, request._replace(x=before + fill + after)) != plain for fill in FILLINGS)


@pytest.mark.parametrize("chip", CHIPS)
def test_an_undefined_block_is_reported_if_and_only_if_it_matters(chip):
    calls, wrong = CALLS_BY_CHIP[chip], []
    for number, call in enumerate(calls):
        # A call that reads x itself passes the undefined block by, and a NaN hides any other input.
        if re.search(r"k\.x\b|memory\.x\b", call.code) or any(
            np.isnan(a.astype(np.float32)).any() for a in call.inputs()
        ):
            continue
        for block in np.random.default_rng(number).choice(BLOCKS, 3, replace=False).tolist():
            request = call.request()
            reported = outcome(calls, chip, request._replace(undefined_block=block)) == "unwritten-read"
            if reported != matters(calls, chip, request, block):
                wrong.append(f"{call.name}, block {block}: {'false alarm' if reported else 'missed'}")
    assert not wrong, "\n".join(wrong)
