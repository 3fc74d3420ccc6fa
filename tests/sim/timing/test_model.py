"""Each mechanism of the timing model, on a few instructions whose time can be worked out by hand."""

import struct
from functools import cache
from pathlib import Path

import pytest

from ms_ops._tools.timing.profile import Profile, trace_kernel
from ms_ops.sim import Kernel

VERBS = "end add div axpy read write barrier barrier_all loaded computed to_scalar get_value".split()
VERBS += ["sync_all", "registers", "reduce", "reduce_all"]
# In the order of Step. The UB addresses are free of conflicts.
FIELDS = dict(times=1, cores=1000, dst=0x20000, src0=0, src1=0x10100, repeats=64, dst_block_stride=1)
FIELDS |= dict(multiplies=0, divides=0, barriers=0)
FIELDS |= dict(address=0, advance=0, core_pitch=0, bursts=1, burst_bytes=32768, gap=0, bypass_l2=0)
CHIP, MHZ = "Ascend910B2", 1800
MIB = 2**20

# Round constants, whatever the fit says: a core moves 50 bytes a cycle, and all cores together 500.
CONSTANTS = dict(vector_startup_cycles=20, read_write_conflict_cycles=0.75, ub_access_cycles=0.75)
CONSTANTS |= dict(call_issue_cycles=1e-6, sync_issue_cycles=1e-6, scalar_access_cycles=10)
CONSTANTS |= dict(
    core_read_gb_per_s=90, core_write_gb_per_s=90, l2_gb_per_s_per_core=90, memory_efficiency=0.5
)
CONSTANTS |= dict(memory_latency_ns=500, l2_latency_ns=100, write_latency_ns=50, copy_interval_cycles=25)
CONSTANTS |= dict(misalignment_cost=1.5, write_back_cost=2, l2_usable_share=1 / 192)
MISS, HIT, WRITE = 900, 180, 90  # The latencies in cycles. L2 holds 1 MiB.
TILE = 32768 / 50


@cache
def script(chip):
    return Kernel(Path(__file__).with_name("script.cpp"), chip)


def step(verb, **fields):
    assert fields.keys() <= FIELDS.keys()
    return struct.pack(f"<{1 + len(FIELDS)}I", VERBS.index(verb), *(FIELDS | fields).values())


def profile(*steps, blocks=1, chip=CHIP, **options):
    tiling = b"".join(steps).ljust(16 * len(step("end")), b"\0")
    launch = trace_kernel(script(chip), chip, [], [256 * MIB], block_dim=blocks, tiling=tiling)
    return Profile.of(launch, **CONSTANTS | options)


def cycles(*steps, mhz=MHZ, **options):
    result = profile(*steps, **options)
    return (result.us - result.launch_us) * mhz


def about(value, within=1e-3):
    return pytest.approx(value, rel=within)


def test_an_empty_kernel_costs_the_launch():
    assert profile(launch_us=3).us == about(3)


@pytest.mark.parametrize(
    ("verb", "start_up", "per_repeat"), [("add", 20, 1), ("axpy", 20, 2), ("div", 26, 4), ("reduce", 42, 7)]
)
def test_a_vector_call_costs_its_start_up_and_its_repeats(verb, start_up, per_repeat):
    assert cycles(step(verb, repeats=50)) == about(start_up + 50 * per_repeat)


@pytest.mark.parametrize(
    ("count", "repeats", "rounds", "waits"), [(60, 1, 1, 1), (512, 9, 2, 1), (500, 11, 4, 3)]
)
def test_reduce_max_passes_through_the_scalar_pipe_and_thrice_if_ragged(count, repeats, rounds, waits):
    spent = cycles(step("reduce_all", repeats=count), vector_to_scalar_cycles=100)
    assert spent == about(7 * repeats + 42 * rounds + 100 * waits)


def test_the_readings_differ_only_for_calls_with_no_barrier_between():
    independent = [step("add", times=3)]
    dependent = [step("add"), step("barrier")] * 3
    assert cycles(*independent, startup="instruction") == about(3 * (20 + 64))
    assert cycles(*independent, startup="barrier") == about(20 + 3 * 64)
    assert cycles(*dependent, startup="instruction") == about(3 * (20 + 64))
    assert cycles(*dependent, startup="barrier") == about(3 * (20 + 64))


@pytest.mark.parametrize(
    ("layout", "per_repeat"),
    [
        pytest.param(dict(src1=0x4000), 2, id="reads of one bank"),
        pytest.param(dict(src1=0x10000), 2, id="reads of one group"),
        pytest.param(dict(src1=0), 1, id="one block read twice"),
        pytest.param(dict(dst=0x10100), 1, id="in place"),
        pytest.param(dict(dst=0x4000), 1, id="a write that can be held back"),
        pytest.param(dict(dst=0x4020), 1.75, id="a read and a write of one bank"),
        pytest.param(dict(dst_block_stride=16, repeats=16), 8, id="eight writes to one group"),
        pytest.param(dict(dst_block_stride=17, repeats=16), 1, id="writes spread over the groups"),
    ],
)
def test_bank_conflicts(layout, per_repeat):
    repeats = layout.get("repeats", 64)
    result = profile(step("add", **layout))
    assert (result.us - result.launch_us) * MHZ == about(20 + repeats * per_repeat)
    assert result.cores[0].conflict_us * MHZ == about(repeats * (per_repeat - 1))


def test_950_pays_for_loads_and_stores_but_not_for_banks():
    for src1 in (0x10100, 0x4000):
        assert cycles(step("add", src1=src1), chip="ascend950", mhz=1650) == about(20 + 64 * 3 * 0.75)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        pytest.param(dict(multiplies=2), 64 * 2 * 0.75, id="bound by its load and store"),
        pytest.param(dict(multiplies=8), (64 * 8 + 1) / 2, id="two calls a cycle, after the mask"),
        pytest.param(dict(divides=2), (64 * 8 + 1) / 2, id="a division takes four"),
        pytest.param(dict(barriers=2), 64 * 2 * 0.75 + 2 * 20, id="a barrier costs a start-up"),
    ],
)
def test_a_vector_function_takes_as_long_as_its_busiest_resource(body, expected):
    assert cycles(step("registers", **body), chip="ascend950", mhz=1650) == about(20 + expected)


def test_the_scalar_pipe_limits_short_calls():
    assert cycles(step("add", times=100, repeats=1), startup="barrier", call_issue_cycles=5) == about(521)


def test_a_vector_to_scalar_wait_stops_the_issue_of_later_work():
    assert cycles(step("add"), step("read")) == about(TILE + MISS)
    waiting = cycles(step("add"), step("to_scalar"), step("read"), vector_to_scalar_cycles=100)
    assert waiting == about(84 + 100 + TILE + MISS)


def test_a_full_queue_stops_the_issue_of_later_work():
    steps = step("add", times=10), step("read")
    assert cycles(*steps, queue_depth=10) == about(TILE + MISS)
    assert cycles(*steps, queue_depth=4) == about(5 * 84 + TILE + MISS)


def test_pipes_overlap_unless_a_flag_or_a_barrier_orders_them():
    read, add, write = step("read"), step("add"), step("write", address=MIB)
    in_turn = TILE + MISS + 84 + TILE + WRITE
    assert cycles(read, add, write) == about(TILE + MISS)
    assert cycles(read, step("loaded"), add, step("computed"), write) == about(in_turn)
    assert cycles(read, step("barrier_all"), add, step("barrier_all"), write) == about(in_turn)


def test_copies_overlap_their_latencies_and_issue_at_an_interval():
    assert cycles(step("read", times=4, advance=32768)) == about(4 * TILE + MISS)
    assert cycles(step("read", times=100, advance=128, burst_bytes=128)) == about(99 * 25 + 128 / 50 + MISS)


def test_a_burst_moves_whole_sectors():
    assert cycles(step("read", bursts=256, burst_bytes=4, gap=508)) == about(TILE + MISS)


@pytest.mark.parametrize(("address", "factor"), [(512, 1), (128, 1.5)])
def test_misaligned_copies_are_slower(address, factor):
    assert cycles(step("read", address=address)) == about(factor * TILE + MISS)


@pytest.mark.parametrize(("blocks", "rate"), [(1, 50), (5, 250), (48, 500)])
def test_cores_share_the_memory_bandwidth(blocks, rate):
    stream = step("read", times=128, advance=32768, core_pitch=4 * MIB)
    assert cycles(stream, blocks=blocks) == about(blocks * 4 * MIB / rate + MISS, 0.01)


def test_cores_get_equal_shares_of_it():
    ends = [
        core.end_us for core in profile(step("read", burst_bytes=131072, core_pitch=MIB), blocks=48).cores
    ]
    assert min(ends) > 0.95 * max(ends)


def test_a_second_read_hits_l2_unless_it_was_bypassed_or_evicted():
    def missed(tiles, **first):
        sweep = dict(times=tiles, advance=32768)
        return profile(step("read", **sweep, **first), step("read", **sweep)).memory_read_bytes / (
            tiles * 32768
        )

    assert missed(32) == 1
    assert missed(32, bypass_l2=1) == 2
    assert missed(33) == 2


def test_a_warm_l2_holds_what_the_same_launch_left():
    assert cycles(step("read"), l2="warm") == about(TILE + HIT)
    assert cycles(step("read", bypass_l2=1), l2="warm") == about(TILE + MISS)


def test_output_stays_in_l2_until_reads_evict_it():
    output = step("write", times=32, advance=32768)
    later = dict(address=MIB, times=32, advance=32768)
    kept = profile(output, step("barrier_all"), step("read", **later, bypass_l2=1))
    evicted = profile(output, step("barrier_all"), step("read", **later))
    assert (kept.memory_written_bytes, evicted.memory_written_bytes) == (0, MIB)
    assert (kept.write_back_us * MHZ, evicted.write_back_us) == (about(2 * MIB / 500), 0)
    assert evicted.memory_us == about(3 * kept.memory_us)


def test_a_write_that_bypasses_l2_goes_to_memory():
    assert profile(step("write", bypass_l2=1)).memory_written_bytes == 32768


def test_a_scalar_read_of_memory_waits_once_for_each_line():
    assert cycles(step("get_value", times=8, advance=8)) == about(128 / 50 + MISS + 8 * 10)


def test_sync_all_waits_for_the_slowest_core():
    steps = step("add", times=10, cores=1), step("sync_all"), step("add")
    ends = [core.end_us * MHZ for core in profile(*steps, blocks=3, sync_all_ns=100).cores]
    assert ends == [about(10 * 84 + 180 + 84)] * 3


def test_blocks_beyond_the_cores_wait_for_a_free_one():
    assert cycles(step("add"), blocks=48) == about(84)
    assert cycles(step("add"), blocks=49) == about(2 * 84)


@pytest.mark.parametrize(
    ("steps", "blocks", "bottleneck"),
    [
        ([step("add", times=1000)], 1, "vector"),
        ([step("read", times=100, advance=32768)], 1, "MTE2"),
        ([step("read", times=100, advance=32768, core_pitch=4 * MIB)], 48, "memory"),
        ([step("add")], 1, "launch"),
        ([step("get_value", times=100, advance=512)], 1, "scalar"),
        (
            [
                step("read", burst_bytes=32, address=512 * i) if i % 2 else step("barrier_all")
                for i in range(16)
            ],
            1,
            "waiting",
        ),
    ],
)
def test_the_bottleneck_is_named(steps, blocks, bottleneck):
    assert profile(*steps, blocks=blocks).bottleneck() == bottleneck


@pytest.mark.parametrize(
    ("option", "message"),
    [
        (dict(l2="tepid"), "l2 must be cold or warm, got 'tepid'"),
        (dict(launch_us="1us"), "launch_us must be a positive number"),
        (dict(queue_depth=0), "queue_depth must be a positive number"),
        (dict(speed=2), "no option or constant is called 'speed'"),
    ],
)
def test_bad_options_are_refused(option, message):
    with pytest.raises(ValueError, match=message):
        profile(**option)
