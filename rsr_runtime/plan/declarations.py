"""A step's resources as kernel parameters and as GLSL bindings."""

from .resources import FRAME, Resource
from .steps import Plan, Step

# By format and channels. Fixed point is plain bits here, and kernels/tiles/memory.cl has the type for halves.
OPENCL_TYPES = {
    ("FLOAT32", 1): "float",
    ("FLOAT32", 4): "float4",
    ("FLOAT16", 4): "stored4",
    ("UINT16", 4): "ushort4",
    ("INT32", 1): "int",
    ("UINT8", 1): "uchar",
}
GLSL_TYPES = {("FLOAT32", 4): "vec4", ("FLOAT16", 4): "uvec2", ("UINT16", 4): "uvec2"}
IMAGE_FORMATS = {
    "UINT8": "rgba8",
    "UINT16": "rgba16",
    "FLOAT16": "rgba16f",
    "FLOAT32": "rgba32f",
    "RGB10_A2": "rgb10_a2",
}


def opencl_declarations(step: Step) -> str:
    parameters = ", ".join(_parameter(resource, resource in step.writes) for resource in step.resources)
    names = ", ".join(resource.name for resource in step.resources)
    return f"#define RESOURCE_PARAMETERS {parameters}\n#define RESOURCE_ARGUMENTS {names}\n"


def _parameter(resource: Resource, written: bool) -> str:
    if resource == FRAME:
        return "const Frame frame"
    if resource.has_texels and not resource.is_picture:
        return f"{'write_only' if written else 'read_only'} image2d_t {resource.name}"
    space = "constant" if resource.kind == "uniform" else "global" if written else "global const"
    element = "uchar" if resource.is_picture else OPENCL_TYPES[resource.format, resource.channels]
    return f"{space} {element} *{resource.name}"


def glsl_declarations(plan: Plan, step: Step) -> str:
    lines = []
    for resource in step.resources:
        binding = plan.bindings[resource]
        layout, declaration = _declaration(resource, resource in step.writes)
        lines.append(f"layout({layout}binding = BINDING({binding.opengl}, {binding.vulkan})) {declaration};\n")
    return "".join(lines)


def _declaration(resource: Resource, written: bool) -> tuple[str, str]:
    name = resource.name
    if resource == FRAME:
        return "std140, ", "uniform frame_block { Frame frame; }"
    if resource.kind == "texture":
        return "", f"uniform highp sampler2D {name}"
    if resource.kind == "image":
        texel = "r8" if resource.name == "kept" else IMAGE_FORMATS[resource.format]
        return f"{texel}, ", f"writeonly uniform highp image2D {name}"
    element = GLSL_TYPES[resource.format, resource.channels]
    if resource.lifetime == "constant" and resource.format == "FLOAT16":
        element = "uvec4"  # two blocks, as shaders/memory.glsl explains
    if resource.kind == "uniform":
        return "std140, ", f"uniform {name}_block {{ {element} {name}[{resource.size[0].bytes // 16}]; }}"
    return "std430, ", f"{'' if written else 'readonly '}restrict buffer {name}_block {{ {element} {name}[]; }}"
