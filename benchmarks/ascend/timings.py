"""One call's modelled times, and their limit."""

from dataclasses import dataclass
from functools import cache

from benchmarks.ascend.limit import plain_copy_us
from ms_ops._tools.timing import accuracy
from ms_ops._tools.timing.calls import Call
from ms_ops._tools.timing.profile import STARTUP_READINGS, Profile


@dataclass(frozen=True)
class Timing:
    chip: str
    us_by_reading: dict[str, float]
    write_back_us: float
    bottleneck: str
    moved_bytes: int  # Each input and output once.
    copy_us: float
    uses_cube: bool

    @property
    def us(self) -> float:
        """Under the slower reading of the start-up cost."""
        return max(self.us_by_reading.values())

    @property
    def shortfall(self) -> accuracy.Shortfall:
        return accuracy.shortfall(self.chip, self.uses_cube)

    @property
    def slowest_us(self) -> float:
        return self.shortfall.added_to(self.us)

    @property
    def over_limit(self) -> float:
        return self.us / self.copy_us

    def tb_per_s(self, us: float) -> float:
        return self.moved_bytes / us / 1e6


def shown(us: float) -> str:
    """A dagger marks a time below the calibrated range."""
    return f"{us:.{2 if us < 10 else 1}f}" + "†" * (us < accuracy.CALIBRATED_FROM_US)


@cache
def timing(words: str, chip: str, l2: str = "cold") -> Timing:
    call = Call.parse(words.split())
    launch = call.trace(chip)
    profiles = {reading: Profile.of(launch, l2=l2, startup=reading) for reading in STARTUP_READINGS}
    slower = max(profiles.values(), key=lambda profile: profile.us)
    read_bytes, written_bytes = call.input_bytes(), call.output_bytes()
    return Timing(
        chip,
        {reading: profile.us for reading, profile in profiles.items()},
        slower.write_back_us,
        slower.bottleneck(),
        read_bytes + written_bytes,
        plain_copy_us(chip, read_bytes, written_bytes, l2),
        slower.uses_cube,
    )
