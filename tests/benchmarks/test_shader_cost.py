"""The shader-cost benchmark's counts, against what is known without it."""

import shutil
from importlib.metadata import distributions

import pytest
from support import RandomGraph, need

from benchmarks.shader_cost import ampere, deck
from benchmarks.shader_cost.launches import Frame, Launch, frame_launches
from benchmarks.shader_cost.wave import Untraceable
from rsr_runtime.model import Model
from rsr_runtime.plan import Variant

SHADER = """#version 450
layout(local_size_x = 128) in;
layout(binding = 0) uniform block { int rows; int trips; };
layout(binding = 1) buffer data { float values[]; };
void main() {
    uint item = gl_LocalInvocationID.x, at = gl_WorkGroupID.x + 3 * gl_WorkGroupID.y + item;
    if (gl_WorkGroupID.y >= rows || item >= 100) return;
    float value = values[at];
    for (int trip = 0; trip < TRIPS; trip++) value = fma(value, value, 0.5);
    values[at] = value;
}
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    need("gcc", "glslangValidator", "spirv-cross", "clang-15")
    return tmp_path_factory.mktemp("compilers")


def counted(trips, folder, count=7):
    frame = b"".join(number.to_bytes(4, "little") for number in (13, count))
    return deck.measure(Launch("loop", SHADER.replace("TRIPS", trips), "", frame, (3, 40), 128, 0), folder).tally


def test_loops_count_by_their_trips_and_idle_lanes_count_too(folder):
    groups = 3 * 13  # the other rows return at once
    short, long = counted("trips", folder), counted("trips", folder, 17)
    assert (short.multiply_adds, short.bytes_read, short.bytes_written) == tuple(groups * 100 * n for n in (7, 4, 4))
    assert long.vector - short.vector == groups * 128 * 10


def test_a_wave_stays_in_a_loop_for_its_slowest_lane(folder):
    uneven, shifted = counted("trips + int(item)", folder), counted("trips + int(item)", folder, 8)
    assert uneven.multiply_adds == 3 * 13 * sum(7 + item for item in range(100))
    each_trip = (shifted.vector - uneven.vector) / 2  # of one wave in every group
    assert uneven.vector // each_trip >= (7 + 63) + (7 + 99)


def test_a_branch_that_cannot_be_followed_is_an_error(folder):
    with pytest.raises(Untraceable, match="v_sin"):
        counted("int(9 * sin(float(item)))", folder)


@pytest.mark.parametrize("device, precision", [(deck, "float"), (deck, "half"), (ampere, "half-storage")])
def test_a_network_executes_its_multiply_adds_and_writes_each_pixel_once(device, precision, folder):
    if device is ampere and not (shutil.which("ptxas") and any(distributions(name="nvidia-cuda-nvdisasm"))):
        pytest.skip("needs ptxas, from the CUDA toolkit, and the bench extra")
    graph = RandomGraph()
    graph.add("picture", "shuffle", graph.conv("subpixels", "colour", 3, 12, 3))
    model = Model(("colour",), graph.nodes)
    (launch,) = frame_launches(model, Variant(precision=precision), Frame((200, 104), (400, 208)))
    tally = device.measure(launch, folder).tally
    assert tally.bytes_written == 4 * 400 * 208
    assert 1 <= tally.multiply_adds / (model.macs_per_pixel * 200 * 104) < 1.06  # packing has a few of its own
    assert tally.vector > tally.multiply_adds / (2 if precision == "half" else 1)
