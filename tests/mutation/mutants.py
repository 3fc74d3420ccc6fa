"""Repeats launches with steps removed, and keeps the score."""

import os

import numpy as np

from ms_ops.sim import SimulationError

from .steps import PAIRED, TABLE_SIZE

# Kernels look the table up once and stay loaded, so a process has just one.
_TABLE = np.zeros(TABLE_SIZE, [("removed", bool), ("reached", bool)])


class Mutants:
    """`steps` maps places in the table to the steps that must be caught."""

    def __init__(self, steps):
        os.environ["MUTATION_TABLE"] = str(_TABLE.ctypes.data)
        self.steps = steps
        self.reached = set()
        self.caught = {}  # The rule that each broke.
        self.launches = 0

    def challenge(self, launch):
        """Returns what `launch` does, after trying it without each uncaught step that it takes."""
        _TABLE["reached"] = False
        result = launch()
        self.launches += 1
        taken = [number for number in np.flatnonzero(_TABLE["reached"]).tolist() if number in self.steps]
        self.reached.update(taken)
        pending = [number for number in taken if number not in self.caught]
        for number in pending:
            if self.steps[number].name in PAIRED:
                self._bisect(launch, [number])
        self._bisect(launch, [number for number in pending if self.steps[number].name not in PAIRED])
        return result

    def _bisect(self, launch, numbers):
        """A launch that passes without all of these passes without each. Only a lone removal is a catch."""
        if not numbers or not (rule := self._broken_rule(launch, numbers)):
            return
        if len(numbers) == 1:
            self.caught[numbers[0]] = rule
            return
        self._bisect(launch, numbers[: len(numbers) // 2])
        self._bisect(launch, numbers[len(numbers) // 2 :])

    @staticmethod
    def _broken_rule(launch, numbers):
        _TABLE["removed"][numbers] = True
        try:
            launch()
        except SimulationError as error:
            return error.rule
        finally:
            _TABLE["removed"] = False
        return None

    def survivors(self):
        return sorted(self.steps[number] for number in self.reached - self.caught.keys())

    def unreached(self):
        return sorted(self.steps[number] for number in self.steps.keys() - self.reached)
