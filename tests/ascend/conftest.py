import os
import subprocess
import sys

import pytest

from ms_ops._cann.toolkit import FAMILIES
from ms_ops._core import sources
from ms_ops.sim import _operators
from tests.ascend.standin import runtime, vendor


def pytest_ignore_collect(collection_path, config):
    """test_npu.py needs device Ascend. Without an NPU, test_standin.py runs it."""
    return True if collection_path.name == "test_npu.py" and not config.getoption("npu") else None


@pytest.fixture(scope="session")
def op_defs():
    return [_operators.op_def(op_type) for op_type in _operators.op_types()]


@pytest.fixture(scope="session")
def cann(tmp_path_factory):
    return runtime.install(tmp_path_factory.mktemp("standin"))


@pytest.fixture(scope="session")
def vendor_package(tmp_path_factory, cann, op_defs):
    return vendor.install(tmp_path_factory.mktemp("vendor"), cann, op_defs, FAMILIES)


@pytest.fixture
def python_on_standin(tmp_path, cann, vendor_package):
    """Runs Python with these arguments, in a process whose device is the stand-in, and returns the result."""

    def run(*arguments, soc="Ascend910B2", **settings):
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("ASCEND_")}
        environment = inherited | runtime.environment(cann, soc) | {"MS_OPS_VENDOR_PATH": vendor_package}
        environment["PYTHONPATH"] = sources.root()
        command = [sys.executable, *arguments]
        return subprocess.run(
            command, env=environment | settings, cwd=tmp_path, capture_output=True, text=True, timeout=1800
        )

    return run
