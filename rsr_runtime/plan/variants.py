"""A device's limits, and the choices that shape kernels for it."""

from dataclasses import dataclass

KERNEL_PRECISIONS = ("float", "half-storage", "half", "tensor")
MAX_BUFFER = 512 << 20  # whatever the device allows
GPU_SCRATCH = 60 << 20  # a game needs the rest of the GPU's memory


@dataclass(frozen=True)
class Traits:
    """The defaults are what every desktop OpenGL 4.3 driver offers."""

    shared_memory: int = 32768
    group_size: int = 1024
    constant_memory: int = 16384
    buffer_limit: int = 128 << 20  # the most that one buffer should take; larger frames go in bands
    largest_buffer: int = 128 << 20  # the most that one can take
    step_outputs: int = 8  # images and storage buffers that one shader may have
    vector_width: int = 0  # floats in a register, on a CPU that takes row kernels
    workers: int = 1


DESKTOP = Traits()


@dataclass(frozen=True)
class Variant:
    shape: str = "tiles"  # "tiles" for GPUs, "rows" for CPUs, or "layered"
    precision: str = "float"
    # tiles
    tile: tuple[int, int] = (32, 32)  # the largest to try
    group_size: int = 256  # the largest to try
    thread_rows: int = 4  # the most that a thread holds
    shared_memory: int = 32768  # the most that a group takes; less lets more groups run at once
    # rows
    strip_width: int = 128  # input pixels
    batch: int = 2  # vectors that share each weight in Winograd's products
    # both; in tiles it takes half arithmetic
    winograd: bool = True

    def __str__(self) -> str:
        if self.shape == "rows":
            return f"rows {self.strip_width} wide, " + (f"Winograd by {self.batch}" if self.winograd else "direct")
        if self.shape == "layered":
            return f"layered, {self.precision}"
        sizes = f"{self.group_size} threads of {self.thread_rows} rows, {self.shared_memory >> 10} KB"
        return f"tiles {self.tile[0]}x{self.tile[1]}, {sizes}, {self.precision}" + ", direct" * (not self.winograd)


def default_variant(traits: Traits, plan: str = "fused", precision: str = "float") -> Variant:
    if plan == "layered":
        return Variant("layered", precision)
    if traits.vector_width and precision == "float":
        return Variant("rows", strip_width=16 * traits.vector_width)  # processors with wider vectors have larger caches
    return Variant("tiles", precision)
