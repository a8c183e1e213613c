"""Model files: the round trip, stored versions, and damage. RSR_FUZZ_CASES=10000 runs the long fuzz."""

import dataclasses
import json
import os
import random
import struct
import tracemalloc

import numpy as np
import pytest
from safetensors.numpy import load, save_file
from support import ROOT, levels_apart, noise, random_model

from rsr_runtime import ModelError, Upscaler
from rsr_runtime.export.glsl import export_glsl
from rsr_runtime.export.mpv import export_mpv
from rsr_runtime.model import Node, load_model, model_bytes, model_from_bytes, read_model, write_model
from rsr_runtime.model.file import checksum
from rsr_runtime.plan import Request, Traits, Variant, make_plan
from rsr_runtime.plan.frame import Constants
from rsr_runtime.plan.source import opencl_source
from rsr_runtime.training.reference import reference_picture

ODD_VALUES = [
    None,
    True,
    -1,
    0,
    2,
    4,
    2**63,
    1e308,
    "",
    "colour",
    "conv",
    "pool",
    "add",
    "qcu",
    "shuffle",
    "relu",
    "zero",
    "\ud800",
    [],
    {},
    [[]],
    ["colour"] * 2,
]


def test_a_model_survives_the_round_trip(tmp_path):
    model = dataclasses.replace(random_model("everything"), sharpness=0.25, description="für Jörg")
    write_model(model, tmp_path / "m.safetensors")
    loaded = read_model(tmp_path / "m.safetensors")
    assert (loaded.sharpness, loaded.description, loaded.border, loaded.task) == (0.25, "für Jörg", "zero", "sr")
    assert np.array_equal(reference_picture(loaded, noise(5, 7)), reference_picture(model, noise(5, 7)))


def test_a_stored_file_of_format_1_still_gives_its_picture():
    with Upscaler(ROOT / "tests" / "stored" / "format1.safetensors") as upscale:
        assert levels_apart(upscale(noise(5, 7)), np.load(ROOT / "tests" / "stored" / "format1.npy")) < 1e-4


def test_no_changed_byte_of_a_weight_or_of_the_graph_passes_the_checksum():
    content, rng = model_bytes(random_model("tier")), random.Random(0)
    weights_at = 8 + struct.unpack_from("<Q", content)[0]
    for place in [*rng.sample(range(weights_at, len(content)), 50), content.index(b"0.0")]:
        with pytest.raises(ModelError, match="checksum"):
            model_from_bytes(content[:place] + bytes([content[place] ^ 1]) + content[place + 1 :])


def test_unknown_newer_and_foreign_files_are_named(tmp_path):
    path, tensors = tmp_path / "m.safetensors", {"a": np.zeros(1, np.float32)}
    with pytest.raises(ModelError, match="balanced"):
        load_model("ballanced")
    for metadata, message in [
        ({"rsr_format_version": "4"}, "upgrade"),
        (None, "rsr import"),
        ({"rsr_format_version": "1"}, "damaged"),
    ]:
        save_file(tensors, path, metadata)
        with pytest.raises(ModelError, match=message):
            load_model(path)


@pytest.mark.parametrize(
    "weight, message",
    [
        (np.full((3, 3, 3, 3), np.nan), "not finite"),
        (np.zeros((3, 4, 3, 3)), "has shape"),
        (np.zeros((3, 3, 99, 99)), "1x1, 3x3 or 5x5"),
        (np.zeros((9999, 3, 1, 1)), "256 channels"),
        (np.zeros((4, 3, 1, 1)), "RGB picture"),
    ],
)
def test_absurd_graphs_are_refused(weight, message):
    with pytest.raises(ModelError, match=message):
        dataclasses.replace(
            random_model("tier"), nodes=(Node("c", "conv", ("colour",), {"weight": weight.astype(np.float32)}),)
        )


def test_no_text_of_a_model_reaches_source_code():
    model, text = random_model("tier"), "*/ #error \\ //!HOOK ../x"
    nodes = (*model.nodes[:-1], dataclasses.replace(model.nodes[-1], name=text))
    model = dataclasses.replace(model, nodes=nodes, description=text)
    exported = export_glsl(model, Request(), Constants(), terms="")
    json.loads(exported.pop("manifest.json"))
    plans = [
        make_plan(model, Request(), Traits(vector_width=8), Variant(shape)) for shape in ("rows", "tiles", "layered")
    ]
    sources = [
        export_mpv(model),
        *exported,
        *map(str, exported.values()),
        *(opencl_source(plan, step) for plan in plans for step in plan.steps),
    ]
    assert not any("#error" in source for source in sources)


def mutate_json(value, rng):
    if not isinstance(value, dict | list) or not value or rng.random() < 0.05:
        return rng.choice(ODD_VALUES)
    key = (
        "nodes"
        if "nodes" in value and rng.random() < 0.8
        else rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    )
    if rng.random() < 0.08:
        del value[key]
    else:
        value[key] = mutate_json(value[key], rng)
    return value


def mutate(content, rng):
    (length,) = struct.unpack_from("<Q", content)
    header, kind = json.loads(content[8 : 8 + length]), rng.randrange(6)
    if kind == 0:
        return content[: rng.randrange(len(content))]
    if kind < 3:
        changed = bytearray(content)
        for _ in range(rng.randint(1, 4)):
            changed[rng.randrange(8 + length if kind == 1 else len(content))] = rng.randrange(256)
        return bytes(changed)
    if kind == 3:
        header = mutate_json(header, rng)
    else:
        header["__metadata__"]["graph"] = json.dumps(mutate_json(json.loads(header["__metadata__"]["graph"]), rng))
        # As another writer would, so that the graph's own checks get to see it.
        header["__metadata__"]["sha256"] = checksum(header["__metadata__"]["graph"], load(content))
    text = json.dumps(header).encode()
    return struct.pack("<Q", len(text)) + text + content[8 + length :]


def test_mutated_files_give_a_model_or_a_clean_error(tmp_path):
    rng, path, originals, accepted = random.Random(0), tmp_path / "m.safetensors", [], 0
    cases = int(os.environ.get("RSR_FUZZ_CASES", 600))
    for kind in ("rendersr", "tier", "everything"):
        write_model(random_model(kind), path)
        originals.append(path.read_bytes())
    tracemalloc.start()
    try:
        for _ in range(cases):
            path.write_bytes(mutate(rng.choice(originals), rng))
            try:
                model = read_model(path)
            except ModelError as error:
                assert "\n" not in str(error)
                continue
            accepted += 1
            for shape in ("rows", "layered"):
                make_plan(model, Request(), Traits(vector_width=8), Variant(shape))
        assert tracemalloc.get_traced_memory()[1] < 32 << 20
    finally:
        tracemalloc.stop()
    assert 0 < accepted < cases / 2
