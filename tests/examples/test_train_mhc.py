import numpy as np
import pytest

from examples import train_mhc


@pytest.mark.cpu_device
def test_the_loss_falls_and_matches_the_built_ins(monkeypatch, capsys, graph_mode):
    monkeypatch.setattr(train_mhc, "BLOCKS", 1)
    monkeypatch.setattr("sys.argv", ["train_mhc.py", "--steps", "150"])
    train_mhc.main()
    _, ours, theirs = np.loadtxt(capsys.readouterr().out.splitlines()[1:-1]).T
    np.testing.assert_allclose(ours, theirs, rtol=1e-3)
    assert ours[-1] < ours[0] / 2
