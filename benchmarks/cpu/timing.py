"""Times contenders by turns, so that a change in the machine's speed reaches them all alike."""

import statistics
import time
from collections.abc import Callable, Mapping

Round = Callable[[], list[float]]

# Long enough for the previous contender's threads to stop spinning.
_PAUSE_SECONDS = 0.01


def samples(call: Callable[[], object], count: int = 3) -> list[float]:
    """The seconds that each of `count` calls takes, after one that is not timed."""
    time.sleep(_PAUSE_SECONDS)
    call()
    seconds = []
    for _ in range(count):
        start = time.perf_counter()
        call()
        seconds.append(time.perf_counter() - start)
    return seconds


def median_ms(contenders: Mapping[str, Round], rounds: int) -> dict[str, float]:
    seconds: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, time_round in contenders.items():
            seconds[name] += time_round()
    return {name: 1e3 * statistics.median(times) for name, times in seconds.items()}
