"""Licences and credits in every export."""

import shutil
import tomllib

import onnx
import pytest
from sdk_tools import SDK, small_model
from support import ROOT, need, rsr

from rsr_runtime.export.terms import MIT, export_terms
from rsr_runtime.model import shipped_models
from rsr_runtime.model.file import write_model


def terms_in(path, kind):
    if kind == "onnx":
        return {entry.key: entry.value for entry in onnx.load(path).metadata_props}["model_license"]
    return (path / "rsr-terms.txt" if kind == "glsl" else path).read_bytes().decode(errors="replace")


@pytest.mark.parametrize("kind", ["bundle", "glsl", "mpv", "onnx"])
def test_an_export_carries_its_terms(kind, tmp_path):
    need("glslangValidator")
    write_model(small_model(), model := tmp_path / "own.safetensors")
    assert rsr("export", model, "--to", kind, "--licence", "Only for our game", "-o", tmp_path / "export") == 0
    terms = terms_in(tmp_path / "export", kind)
    assert all(part in terms for part in ("Only for our game", "Advanced Micro Devices", "Permission is hereby"))


@pytest.mark.parametrize("name", shipped_models())
def test_a_shipped_model_keeps_its_terms_under_any_name(name, tmp_path):
    copy = shutil.copy(shipped_models()[name], tmp_path / "renamed.safetensors")
    (line,) = (line for line in export_terms(str(copy), "Ours").splitlines() if f"'{name}'" in line)
    assert ("Research use only" if name.startswith("syenet") else "MIT") in line


def test_a_licence_stays_a_comment_in_a_shader(tmp_path):
    text = "© a\\\nvec4 hook() {}\r//!HOOK LUMA\u2028b //!DESC \0 ///!! \\"
    for name, options in (("plain", []), ("licensed", ["--licence", text])):
        assert rsr("export", "fast", "--to", "mpv", "-o", tmp_path / name, *options) == 0
    (_, plain), (comment, licensed) = ((tmp_path / name).read_text().split("//!", 1) for name in ("plain", "licensed"))
    assert licensed == plain and "vec4 hook" in comment
    assert all(line.startswith("//") and not line.endswith("\\") for line in comment.strip().splitlines())


def test_the_licence_is_the_same_everywhere():
    licence = (ROOT / "LICENSE").read_text()
    assert " ".join(MIT.split()) in " ".join(licence.split()) and (SDK / "LICENSE").read_text() == licence


def test_the_packages_metadata_names_the_research_weights():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    texts = "".join((ROOT / name).read_text() for name in project["license-files"])
    assert "Research-Only" in project["license"]
    assert all(f"`{name}`" in texts for name in shipped_models() if name.startswith("syenet"))
