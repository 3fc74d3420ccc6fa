"""A MindIR file that an earlier release exported still runs, from another path and with the same results."""

import mindspore as ms
import numpy as np
import pytest

from tests.mindir.exported import HERE, ROWS, inputs

pytestmark = pytest.mark.cpu_device


@pytest.mark.parametrize("shapes", ROWS)
def test_it_gives_the_same_results(shapes, graph_mode):
    file = HERE / f"{shapes}.mindir"
    net, wanted = ms.nn.GraphCell(ms.load(str(file))), np.load(HERE / "results.npz")
    for rows in ROWS[shapes]:
        results = net(*inputs(rows))
        assert len(results) == 8
        for place, y in enumerate(results):
            np.testing.assert_array_equal(y.asnumpy(), wanted[f"{rows} {place}"], strict=True)
