"""The licences and credits that travel with every export."""

import hashlib
from pathlib import Path

from ..model import shipped_models

MIT = """\
Permission is hereby granted, free of charge, to any person obtaining a copy of this software and associated
documentation files (the "Software"), to deal in the Software without restriction, including without limitation the
rights to use, copy, modify, merge, publish, distribute, sublicense, and/or sell copies of the Software, and to permit
persons to whom the Software is furnished to do so, subject to the following conditions:

The above copyright notice and this permission notice shall be included in all copies or substantial portions of the
Software.

THE SOFTWARE IS PROVIDED "AS IS", WITHOUT WARRANTY OF ANY KIND, EXPRESS OR IMPLIED, INCLUDING BUT NOT LIMITED TO THE
WARRANTIES OF MERCHANTABILITY, FITNESS FOR A PARTICULAR PURPOSE AND NONINFRINGEMENT. IN NO EVENT SHALL THE AUTHORS OR
COPYRIGHT HOLDERS BE LIABLE FOR ANY CLAIM, DAMAGES OR OTHER LIABILITY, WHETHER IN AN ACTION OF CONTRACT, TORT OR
OTHERWISE, ARISING FROM, OUT OF OR IN CONNECTION WITH THE SOFTWARE OR THE USE OR OTHER DEALINGS IN THE SOFTWARE."""
CODE = """\
Code: the MIT licence below. Copyright (c) 2026 The rsr_runtime authors.

Sharpening follows AMD's FidelityFX Contrast Adaptive Sharpening (CAS), which is under the same licence.
Copyright (c) Advanced Micro Devices, Inc."""
RESEARCH_LICENCE = "LICENSE-Research-Only.md"  # beside the weights; it lists the models that it covers
# How the SHA-256 of each file that earlier releases shipped begins. Users' copies keep their terms.
RELEASED = {
    "fast": ("9f91998db788", "f7c1fa7a404d"),
    "balanced": ("74e1f171930c", "b9f6bf9c8357"),
    "quality": ("d51b2e6547d8", "003bc4b33ab0"),
    "rendersr": ("d3a3bccdba3a", "fa0c8bcf3807"),
    "rendersr-depth": ("2d64084ac505", "78eb20604eeb"),
    "syenet-isp": ("b9cfd8866cab",),
    "syenet-lowlight": ("4d2192847f4c", "62bba7b86cd6"),
    "syenet-x2": ("73871ff9ef4a", "e171a68fd8cc"),
    "syenet-x4": ("5792a8b81dc8", "ef8ce35425dc"),
    "temporal-fast": ("e9eea3060c5a",),
    "temporal-balanced": ("fff610ade27d",),
}
UNSTATED = "Their trainer's own terms apply, and those of any model that the training started from."


def export_terms(model: str, licence: str | None = None) -> str:
    """`model` is a shipped name or a file. Shipped weights keep their terms under any name, beside any `licence`."""
    statements = [_shipped_terms(shipped_models().get(model, Path(model))), licence and _printable(licence)]
    weights = "\n\n".join(f"Weights: {each}" for each in list(filter(None, statements)) or [UNSTATED])
    return f"A neural upscaler, written by rsr-runtime.\n\n{weights}\n\n{CODE}\n\n{MIT}\n"


def as_comment(terms: str) -> str:
    """For a shader. mpv obeys "//!" anywhere in a line, and GLSL joins a line that ends in a backslash to the next."""
    ascii_text = terms.encode("ascii", "backslashreplace").decode().replace("//!", "// !")
    lines = (f"// {line}".rstrip() for line in ascii_text.splitlines())
    return "".join(line + (".\n" if line.endswith("\\") else "\n") for line in lines)


def _printable(text: str) -> str:
    return "\n".join("".join(c if c.isprintable() else " " for c in line) for line in text.splitlines()).strip()


def _shipped_terms(model_file: Path) -> str:
    content = model_file.read_bytes()
    for name, path in shipped_models().items():
        if path.read_bytes() == content or hashlib.sha256(content).hexdigest().startswith(RELEASED.get(name, ())):
            restricted = f"`{name}`" in path.with_name(RESEARCH_LICENCE).read_text(encoding="utf-8")
            terms = "Research use only, as its training data is." if restricted else "Under the MIT licence below."
            return f"the model '{name}', copyright (c) 2026 The rsr_runtime authors. {terms}"
    return ""
