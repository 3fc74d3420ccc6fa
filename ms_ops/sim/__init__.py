"""The AscendC simulator: runs our operators' kernels, or a user's, on a machine without an NPU."""

from ._kernel import Kernel
from ._results import Complaint, Launch, SimulationError
from ._session import simulate

__all__ = ["Complaint", "Kernel", "Launch", "SimulationError", "simulate"]
