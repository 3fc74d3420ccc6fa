import ctypes
import gc
import os
from pathlib import Path

import mindspore as ms
import pytest
from hypothesis import HealthCheck, settings

from ms_ops._core import chips, cpu_library
from tests.backends import Backend

settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--npu", action="store_true", help="run the operators on the Ascend device, not the CPU")


def pytest_configure(config):
    if config.getoption("npu"):
        ms.set_device("Ascend")


def pytest_generate_tests(metafunc):
    npu = metafunc.config.getoption("npu")
    for fixture, names in (("backend", ["cpu", *chips.FAMILIES]), ("cpu_or_910b", ["cpu", "ascend910b"])):
        if fixture in metafunc.fixturenames:
            metafunc.parametrize(fixture, ["npu"] if npu else names, indirect=True)


@pytest.hookimpl(tryfirst=True)  # Before -m selects.
def pytest_collection_modifyitems(items):
    for item in items:
        marker = item.get_closest_marker("slow_with")
        if marker and marker.args[0] in item.callspec.params.values():
            item.add_marker(pytest.mark.slow)


def pytest_collection_finish():
    gc.freeze()  # MindSpore collects garbage at each compilation, and would walk all that is imported.


def pytest_runtest_setup(item):
    if item.get_closest_marker("cpu_device") and item.config.getoption("npu"):
        pytest.skip("needs MindSpore's CPU device")


@pytest.fixture
def backend(request):
    """The CPU kernels, then each simulated chip; or with --npu, the device."""
    with Backend(request.param) as active:
        yield active


@pytest.fixture
def cpu_or_910b(request):
    with Backend(request.param) as active:
        yield active


@pytest.fixture
def library():
    library = ctypes.CDLL(str(cpu_library.PATH))
    for name in ("SetThreads", "SetIsa", "SupportedIsas"):
        getattr(library, f"MsOpsCpu{name}").restype = ctypes.c_char_p
    yield library
    library.MsOpsCpuSetThreads(os.environb.get(b"MS_OPS_NUM_THREADS"))
    library.MsOpsCpuSetIsa(os.environb.get(b"MS_OPS_ISA"))


@pytest.fixture
def graph_mode():
    ms.set_context(mode=ms.GRAPH_MODE)
    yield
    ms.set_context(mode=ms.PYNATIVE_MODE)


@pytest.fixture(params=["pynative", "jit", "graph"])
def runner(request):
    """Turns a Cell or a function into a Cell that runs in each execution mode in turn."""
    return _runner(request)


@pytest.fixture(params=["pynative", "graph"])
def eager_or_graph(request):
    """As `runner`, for a test in which `ms.jit` would only compile the same graph again."""
    return _runner(request)


def _runner(request):
    class Plain(ms.nn.Cell):
        def __init__(self, inner):
            super().__init__(auto_prefix=False)
            self.inner = inner

        def construct(self, *args):
            return self.inner(*args)

    class Jitted(Plain):
        @ms.jit
        def construct(self, *args):
            return self.inner(*args)

    if request.param == "graph":
        request.getfixturevalue("graph_mode")
    return Jitted if request.param == "jit" else Plain


@pytest.fixture(autouse=True)
def _away_from_the_checkout(tmp_path, monkeypatch):
    """MindSpore writes rank_0/ and the like into the working directory."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True, scope="session")
def _importable_in_subprocesses():
    """The processes that tests start import this checkout, wherever they run."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(Path(__file__).parents[1]), prepend=os.pathsep)
        yield
