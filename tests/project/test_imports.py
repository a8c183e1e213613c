"""Imports point one way, as docs/architecture.md says."""

import ast
from importlib.util import resolve_name

import pytest
from support import ROOT

LAYERS = [
    {"__main__"},
    {"cli"},
    {"demo"},
    {"console"},
    {"training", "export"},
    {"quality"},
    {"", "gl"},
    {"upscaler"},
    {"runtime"},
    {"backends"},
    {"plan"},
    {"model"},
    {"data"},
    {"frames"},
    {"errors"},
]
RANKS = {part: rank for rank, parts in enumerate(LAYERS) for part in parts}
LIBRARY_HOMES = {
    "torch": ("training", "cli.train"),
    "pyopencl": ("backends.opencl", "backends.bridge"),
    "moderngl": ("backends.glsl", "gl", "demo"),
}
MODULES = {
    ".".join(path.relative_to(base).with_suffix("").parts): path
    for folder, base in ((ROOT / "rsr_runtime", ROOT / "rsr_runtime"), (ROOT / "demo", ROOT))
    for path in folder.rglob("*.py")
}


def imported_by(module):
    """Those inside functions too."""
    package = f"rsr_runtime.{module}".rpartition(".")[0]
    for node in ast.walk(ast.parse(MODULES[module].read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            source = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{source}.{alias.name}" for alias in node.names)


def part_of(module):
    first = module.partition(".")[0]
    return first if first in RANKS else ""


def test_every_part_has_a_layer():
    assert {module.partition(".")[0] for module in MODULES} == RANKS.keys() - {""} | {"__init__"}


def test_imports_point_down():
    upward = [
        (module, name)
        for module in MODULES
        for name in imported_by(module)
        if name.startswith("rsr_runtime.")
        if (target := part_of(name.removeprefix("rsr_runtime."))) != part_of(module)
        if RANKS[target] <= RANKS[part_of(module)]
    ]
    assert not upward


@pytest.mark.parametrize("library", LIBRARY_HOMES)
def test_heavy_libraries_stay_in_their_folders(library):
    users = {module for module in MODULES for name in imported_by(module) if name.partition(".")[0] == library}
    assert users and not [module for module in users if not module.startswith(LIBRARY_HOMES[library])]
