import pytest

from ms_ops._runtime import builtin
from ms_ops._runtime.folding import folded


@pytest.fixture
def unchecked_indices(monkeypatch):
    """The layers take the route of a device, whose operators do not refuse an index."""
    monkeypatch.setattr(builtin, "refuses_bad_indices", folded(lambda given: False))
