"""Plans, schedules and the arena, with no device."""

import itertools
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import random_model, rsr

from rsr_runtime import ModelError
from rsr_runtime.export.onnx_graph import export_onnx
from rsr_runtime.model import Model, Node, load_model
from rsr_runtime.plan import PixelFormat, Request, Traits, Variant, make_plan
from rsr_runtime.plan.arena import place_maps
from rsr_runtime.plan.frame import Constants, Geometry
from rsr_runtime.plan.request import resampling
from rsr_runtime.plan.schedule import make_schedule
from rsr_runtime.runtime.options import read_options
from rsr_runtime.runtime.pipeline import Layout, Pipeline

SHAPES = ["rows", "tiles", "layered"]
sides = st.tuples(st.integers(1, 900), st.integers(1, 900))


@given(st.lists(st.tuples(st.integers(1, 99), st.integers(0, 9), st.integers(0, 4)), max_size=12))
def test_the_arena_never_overlaps_two_live_maps(entries):
    lives = {name: (size, first, first + length) for name, (size, first, length) in enumerate(entries)}
    offsets, total = place_maps(lives)
    for time in range(14):
        spans = sorted(
            (offsets[n], offsets[n] + size) for n, (size, first, last) in lives.items() if first <= time <= last
        )
        assert all(end <= start for (_, end), (start, _) in itertools.pairwise([*spans, (total, total)]))


def test_the_arena_reuses_memory():
    assert place_maps({layer: (10, layer, layer + 1) for layer in range(8)})[1] == 20


@settings(max_examples=40)
@given(sides, sides, st.sampled_from(SHAPES), st.sampled_from(["tier", "everything"]), st.integers(17, 27))
def test_bands_complete_each_output_row_once_within_their_memory(size, out_size, shape, kind, limit_bits):
    model, traits = random_model(kind), Traits(buffer_limit=1 << limit_bits, vector_width=8, workers=3)
    request = Request(sharpen=True, resample=resampling(model, size, out_size))
    plan = make_plan(model, request, traits, Variant(shape))
    schedule = make_schedule(plan, Geometry(*size, *out_size))
    done = [band.geometry for band in schedule.bands if band.completes]
    assert [row for band in done for row in range(band.out_top, band.out_top + band.out_rows)] == [*range(out_size[1])]
    for geometry, launches, _ in schedule.bands:
        for step, groups in launches:
            assert min(groups) > 0
            assert all(each.bytes_at(geometry) <= schedule.sizes[each] for each in plan.steps[step].resources)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("kind", ["rendersr", "everything"])
def test_a_step_reads_only_what_is_given_or_written_before(kind, shape):
    request = Request(PixelFormat(channels=4), sharpen=True, resample="thumbnail")
    plan = make_plan(random_model(kind), request, Traits(vector_width=8), Variant(shape))
    ready = {each for each in plan.resources if each.lifetime in ("input", "constant")}
    for step in plan.steps:
        assert set(step.reads) - ready <= {each for each in step.writes if each.name in ("rings", "ticket")}
        assert not any(each.lifetime in ("input", "constant") for each in step.writes)
        ready |= set(step.writes)
        assert len({plan.bindings[each].vulkan for each in step.resources}) == len(step.resources)
    assert ready == set(plan.resources) and {"maps", "display_maps"} < {each.name for each in ready}


class Recording:
    """A back end that only notes what it is asked."""

    picture_bytes = 0
    name = identity = "none"
    traits = Traits()
    precisions = ("float",)

    def __init__(self):
        self.device, self.calls = self, []

    def __getattr__(self, name):
        return lambda *arguments: self.calls.append(name)


def steps_after(*framings):
    model = load_model("fast")
    pipeline = Pipeline(model, read_options(model, {}), Recording())
    for framing in framings:
        pipeline.configure(Layout((96, 64), PixelFormat(), (), framing))
    return pipeline, [step.name for step in pipeline.schedule.plan.steps]


@pytest.mark.parametrize(
    "earlier", [(None, (193, 129), False), ((0, 0, 9, 9), (192, 128), True), (None, (4, 4), False)]
)
def test_a_frames_plan_does_not_depend_on_earlier_frames(earlier):
    for framing in [(None, (192, 128), False), ((0, 0, 48, 32), (96, 64), False)]:
        assert steps_after(earlier, framing)[1] == steps_after(framing)[1]


def test_new_constants_only_dispatch_and_new_viewports_only_bind():
    pipeline, _ = steps_after(((0, 0, 60, 40), (120, 80), True))
    pipeline.backend.calls.clear()
    pipeline.run({}, Constants(sharpness=0.3))
    pipeline.run({}, Constants(sharpness=0.9, jitter_x=0.25))
    pipeline.configure(Layout((96, 64), PixelFormat(), (), ((0, 0, 96, 64), (120, 80), True)))
    assert pipeline.backend.calls == ["dispatch", "dispatch", "bind"]


@pytest.mark.parametrize("use", [lambda model: make_plan(model, Request(), Traits(), Variant()), export_onnx])
def test_an_unknown_operation_is_an_error_everywhere(use):
    model = Model(("colour",), (Node("new", "add", ("colour",)),), border="zero")
    object.__setattr__(model.nodes[0], "op", "swirl")  # as if the graph had learnt one that nothing else knows
    with pytest.raises(ModelError, match="swirl"):
        use(model)


def test_the_plan_command(backend, capsys, tmp_path):
    arguments = "plan", "-m", "rendersr-depth", "--size", "64x36", "--backend", backend
    assert rsr(*arguments, "--layered", "--json", "--source", tmp_path) == 0
    summary = json.loads(capsys.readouterr().out)
    sizes = {each["name"]: each["bytes"] for each in summary["resources"]}
    assert (sizes["depth"], sizes["target"], sizes["maps"]) == (64 * 36 * 4, 128 * 72 * 3, summary["scratch_bytes"])
    assert summary["persistent_bytes"] == 0 and len(list(tmp_path.iterdir())) == len(summary["steps"])
    assert rsr(*arguments, "--source", tmp_path) == 0 and "scratch" in capsys.readouterr().out
    (own,) = tmp_path.glob("step0.*")
    own.write_text("// mine")
    assert rsr(*arguments, "--source", tmp_path) == 1 and own.read_text() == "// mine"
