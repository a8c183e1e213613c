"""A host for exported shaders that knows only what docs/exports.md says of manifest.json."""

import json
import struct

import moderngl
import numpy as np

DTYPES = {"uint8": "f1", "float16": "f2", "float32": "f4"}


def divided(number, by):
    return -(-number // by)


def count(rule, frame):
    return divided(frame.get(rule["of"], 0) + rule["add"], rule["per"]) * rule["times"]


def size(resource, frame):
    return sum(part["bytes"] * count(part["across"], frame) * count(part["down"], frame) for part in resource["size"])


class ManifestHost:
    def __init__(self, ctx, folder, input_size, output_size, scratch_limit=None):
        self.ctx, self.output_size = ctx, output_size
        self.manifest = manifest = json.loads((folder / "manifest.json").read_text())
        self.resources = {resource["name"]: resource for resource in manifest["resources"]}
        self.programs = [ctx.compute_shader((folder / step["file"]).read_text()) for step in manifest["steps"]]
        self.whole = dict(zip(("width", "height", "out_width", "out_height"), (*input_size, *output_size), strict=True))
        self.whole |= {"row_step": 1, "band_rows": count(manifest["bands"]["rows"], self.whole)}
        self.whole["out_rows"] = output_size[1]
        self.bands = self.cut(scratch_limit or manifest["bands"]["scratch_limit"])
        self.buffers, self.textures = {}, {}
        for name, resource in self.resources.items():
            if "view_of" in resource:
                continue
            if "swaps_with" in resource:
                self.textures[name] = self.state_image(resource)
            elif "file" in resource:
                self.buffers[name] = ctx.buffer((folder / resource["file"]).read_bytes())
                assert self.buffers[name].size == size(resource, self.whole)
            elif resource["kind"] in ("uniform", "storage"):
                self.buffers[name] = ctx.buffer(reserve=max(size(resource, band) for band in self.bands))

    def state_image(self, resource):
        (part,) = resource["size"]
        sides = count(part["across"], self.whole), count(part["down"], self.whole)
        texture = self.ctx.texture(sides, 4, bytes(size(resource, self.whole)), dtype=DTYPES[resource["format"]])
        texture.filter, texture.repeat_x, texture.repeat_y = (moderngl.LINEAR, moderngl.LINEAR), False, False
        return texture

    def cut(self, limit):
        rules, height, out_height = self.manifest["bands"], self.whole["band_rows"], self.whole["out_height"]
        margin = 2 * divided(rules["margin_rows"] + divided(rules["margin_out_rows"] * height, out_height), 2)
        scratch = [resource for resource in self.resources.values() if resource["lifetime"] == "scratch"]
        rows, parts = height, 1
        while rows > max(rules["min_rows"], margin):
            tallest = {"band_rows": min(rows + 2 * margin, height), "out_rows": divided(rows * out_height, height)}
            if sum(size(resource, self.whole | tallest) for resource in scratch) <= limit:
                break
            parts += 1
            rows = 2 * divided(divided(height, parts), 2)
        bands = []
        for top in range(0, height, rows):
            bottom = min(top + rows, height)
            out_top, out_bottom = divided(top * out_height, height), divided(bottom * out_height, height)
            top, bottom = max(top - margin, 0), min(bottom + margin, height)
            rows_of_band = {"band_top": top, "band_rows": bottom - top}
            bands.append(self.whole | rows_of_band | {"out_top": out_top, "out_rows": out_bottom - out_top})
        return bands

    def run(self, pictures, **constants):
        target = self.textures["target"] = self.ctx.texture(self.output_size, 4)
        for name, resource in self.resources.items():
            if resource["kind"] == "texture" and resource["lifetime"] == "input":
                array = np.atleast_3d(pictures[name])
                dtype = DTYPES[array.dtype.name]
                self.textures[name] = self.ctx.texture(array.shape[1::-1], array.shape[2], array.tobytes(), dtype=dtype)
        every_step = [{"steps": range(len(self.programs)), "banded": True}]
        for each in self.manifest["bands"]["passes"] if len(self.bands) > 1 else every_step:
            for band in self.bands if each["banded"] else [self.whole]:
                for number in each["steps"]:
                    self.dispatch(number, band | constants)
        self.textures = {name: self.textures[self.resources[name].get("swaps_with", name)] for name in self.textures}
        return np.frombuffer(target.read(), np.uint8).reshape(*self.output_size[::-1], 4)

    def dispatch(self, number, frame):
        step = self.manifest["steps"][number]
        for field in self.manifest["frame"]["fields"]:
            value = frame.get(field["name"], field.get("default", 0))
            self.buffers["frame"].write(struct.pack(field["type"][0], value), field["offset"])
        for name in {"frame", *step["reads"], *step["writes"]}:
            self.bind(self.resources[name])
        self.programs[number].run(*(count(rule, frame) for rule in step["groups"]))
        self.ctx.memory_barrier()

    def bind(self, resource):
        name, binding = resource.get("view_of", resource["name"]), resource["binding"]
        if resource["kind"] == "texture":
            self.textures[name].use(binding)
        elif resource["kind"] == "image":
            self.textures[name].bind_to_image(binding, read=False)
        elif resource["kind"] == "uniform":
            self.buffers[name].bind_to_uniform_block(binding)
        else:
            self.buffers[name].bind_to_storage_buffer(binding)
