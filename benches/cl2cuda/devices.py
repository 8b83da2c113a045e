"""Runs an OpenCL kernel as it is, translated on CUDA, or translated there and back."""

import ctypes
import itertools
import struct
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from launches import (
    ADDRESSING,
    DATA_TYPES,
    ORDERS,
    Argument,
    Launch,
    Refused,
    carve,
    kport,
    launch_macros,
    new_names,
    nvrtc,
    to_cuda,
)


class OpenCl:
    def __init__(self, platform: str) -> None:
        import pyopencl as cl

        self.cl = cl
        device = next(found for found in cl.get_platforms() if platform.lower() in found.name.lower()).get_devices()[0]
        self.owners: list[Any] = []
        self.name, self.context = device.name, cl.Context([device])
        self.queue = cl.CommandQueue(self.context, properties=cl.command_queue_properties.PROFILING_ENABLE)

    def build(self, source: str, options: list[str]) -> Any:
        program = self.cl._cl._Program(self.context, source)  # without pyopencl's cache and its own options
        program.build(" ".join(options).encode())
        return program

    def load(self, path: Path, options: list[str]) -> None:
        self.program = self.build(path.read_text(), [*options, f"-I{path.parent}"])

    def copy_texels(self, enqueue: Any, image: Any, data: Any) -> None:
        enqueue(self.queue, image, (0, 0, 0), (*data.shape[-2::-1], 1, 1)[:3], data)

    def upload(self, argument: Argument) -> Any:
        cl, data = self.cl, argument.data
        flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
        if argument.kind == "image":
            layout = cl.ImageFormat(ORDERS[argument.order][0], DATA_TYPES[argument.data_type][0])
            if argument.layout == "buffer":
                texels = cl.Buffer(self.context, flags, hostbuf=data)
                self.owners.append(texels)
                return cl.create_image(
                    self.context, cl.mem_flags.READ_WRITE, layout, shape=data.shape[:1], buffer=texels
                )
            image = cl.create_image(
                self.context,
                cl.mem_flags.READ_WRITE,
                layout,
                shape=data.shape[-2::-1],
                is_array=argument.layout == "array",
            )
            self.copy_texels(cl._cl._enqueue_write_image, image, data)
            return image
        if argument.kind == "sampler":
            normalised, addressing, linear = argument.sampler
            return cl.Sampler(self.context, normalised, 0x1130 + ADDRESSING.index(addressing), 0x1140 + linear)
        if argument.kind == "local":
            return cl.LocalMemory(data.nbytes)
        return cl.Buffer(self.context, flags, hostbuf=data) if argument.kind == "buffer" else data.tobytes()

    def run(self, launch: Launch) -> tuple[list[Any], list[float]]:
        """The buffers and images after the first run, and the milliseconds of each further one."""
        cl, objects, results = self.cl, [self.upload(argument) for argument in launch.arguments], []
        kernel = cl._cl.Kernel(self.program, launch.kernel)
        for index, value in enumerate(objects):
            kernel.set_arg(index, value)

        def enqueue() -> Any:
            return cl.enqueue_nd_range_kernel(self.queue, kernel, launch.size, launch.group, launch.offset or None)

        enqueue().wait()
        for argument, value in zip(launch.arguments, objects):
            if argument.kind in ("buffer", "image"):
                results.append(np.empty_like(argument.data))
                if argument.kind == "image":
                    self.copy_texels(cl._cl._enqueue_read_image, value, results[-1])
                else:
                    cl.enqueue_copy(self.queue, results[-1], value)
        events = [enqueue() for _ in range(launch.repeats)]
        self.queue.finish()
        return results, [(event.profile.end - event.profile.start) / 1e6 for event in events]


class RoundTrip(OpenCl):
    def load(self, path: Path, options: list[str]) -> None:
        self.source, self.names = to_cuda(path, options)
        self.programs: dict[tuple[str, ...], Any] = {}

    def run(self, launch: Launch) -> tuple[list[Any], list[float]]:
        macros = tuple(launch_macros(self.source, launch))
        if any(argument.kind == "image" for argument in launch.arguments):
            raise Refused("images do not survive the round trip")
        if macros not in self.programs:
            with tempfile.TemporaryDirectory() as scratch:
                Path(scratch, "k.cu").write_text(self.source)
                kport("cuda2cl", f"{scratch}/k.cu", *macros, "--manifest")
                self.programs[macros] = self.build(Path(scratch, "k.cl").read_text(), [])
                self.final_names = new_names(Path(scratch, "k.json"))
        self.program = self.programs[macros]
        arguments, shared = carve(launch.arguments)
        arguments += [Argument("local", np.empty(shared, "u1"))] * (shared > 0)
        return super().run(Launch(self.final_names[self.names[launch.kernel]], arguments, launch.size, launch.block()))


class Cuda:
    def __init__(self) -> None:
        import cupy

        self.cupy, self.arch = cupy, f"-arch=sm_{cupy.cuda.Device().compute_capability}"
        self.name = cupy.cuda.runtime.getDeviceProperties(0)["name"].decode()

    def load(self, path: Path, options: list[str]) -> None:
        self.source, self.names = to_cuda(path, options)
        self.modules: dict[tuple[str, ...], Any] = {}

    def upload(self, argument: Argument) -> tuple[Any, Any]:
        """The kernel's argument, and what owns its memory."""
        if argument.kind == "buffer":
            array = self.cupy.asarray(argument.data.view("u1"))
            return array, array
        if argument.kind == "sampler":
            normalised, addressing, linear = argument.sampler
            return np.int32(normalised + 2 * ADDRESSING.index(addressing) + (0x20 if linear else 0x10)), None
        packed, owner = self.image(argument) if argument.kind == "image" else (argument.data.tobytes(), None)
        return np.frombuffer(packed, np.dtype([("bytes", "u1", len(packed))])), owner

    def image(self, argument: Argument) -> tuple[bytes, Any]:
        runtime, textures, data = self.cupy.cuda.runtime, self.cupy.cuda.texture, argument.data
        size, channels = data.shape[-2::-1], data.shape[-1]
        bits = (8 * data.itemsize * (index < channels) for index in range(4))
        channel_format = textures.ChannelFormatDescriptor(*bits, "iuf".index(data.dtype.kind))
        description = textures.TextureDescriptor(
            [runtime.cudaAddressModeClamp] * 3, 0, int("NORM" in argument.data_type), normalizedCoords=0
        )
        size, layers = (size[:-1], size[-1]) if argument.layout == "array" else (size, 0)
        numbers = (*(*size, 1, 1)[:3], layers or 1, ORDERS[argument.order][0], DATA_TYPES[argument.data_type][0])
        if argument.layout == "buffer":
            array = self.cupy.asarray(data)
            resource = textures.ResourceDescriptor(
                runtime.cudaResourceTypeLinear, arr=array, chDesc=channel_format, sizeInBytes=data.nbytes
            )
            texture = textures.TextureObject(resource, description)
            return struct.pack("QQ6i", texture.ptr, array.data.ptr, *numbers), (array, texture)
        extent = (*(*size, 0)[:2], layers) if layers else size
        array = textures.CUDAarray(channel_format, *extent, flags=runtime.cudaArraySurfaceLoadStore | (layers > 0))
        self.copy_texels(array, data, numbers, True)
        resource = textures.ResourceDescriptor(runtime.cudaResourceTypeArray, cuArr=array)
        texture, surface = textures.TextureObject(resource, description), textures.SurfaceObject(resource)
        return struct.pack("QQ6i", texture.ptr, surface.ptr, *numbers), (array, texture, surface, numbers)

    @staticmethod
    def copy_texels(array: Any, data: Any, numbers: tuple[int, ...], inwards: bool) -> None:
        """By the driver's cuMemcpy3D, since CuPy cannot copy a 1D layered array."""
        width, height, depth, layers = numbers[:4]
        row = width * data.shape[-1] * data.itemsize
        host, device = (1, data.ctypes.data, 0, 0, 0, row, height), (3, 0, 0, array.ptr, 0, 0, 0)
        sides = [field for side in ((host, device) if inwards else (device, host)) for field in (0, 0, 0, 0, *side)]
        status = ctypes.CDLL("libcuda.so.1").cuMemcpy3D_v2(struct.pack("25Q", *sides, row, height, depth * layers))
        assert status == 0, f"cuMemcpy3D failed with {status}"

    def run(self, launch: Launch) -> tuple[list[Any], list[float]]:
        cuda, macros = self.cupy.cuda, tuple(launch_macros(self.source, launch))
        if macros not in self.modules:
            self.modules[macros] = cuda.Module()
            self.modules[macros].load(nvrtc(self.source, [self.arch, *macros]))
        kernel, (arguments, shared) = (
            self.modules[macros].get_function(self.names[launch.kernel]),
            carve(launch.arguments),
        )
        uploaded, block, results = [self.upload(argument) for argument in arguments], launch.block(), []
        grid = tuple(size // group for size, group in zip(launch.size, block))

        def enqueue() -> Any:
            kernel(grid, tuple(block), tuple(value for value, _ in uploaded), shared)
            event = cuda.Event()
            event.record()
            return event

        enqueue().synchronize()
        for argument, (_, owner) in zip(arguments, uploaded):
            if argument.kind == "buffer":
                results.append(owner.get().view(argument.data.dtype))
            elif argument.layout == "buffer":
                results.append(owner[0].get())
            elif argument.kind == "image":
                results.append(np.empty_like(argument.data))
                self.copy_texels(owner[0], results[-1], owner[3], False)
        # Launches queue up, so the time between two events holds no latency of the host's.
        events = [enqueue() for _ in range(launch.repeats + 1)] if launch.repeats else []
        cuda.Device().synchronize()
        return results, [cuda.get_elapsed_time(start, end) for start, end in itertools.pairwise(events)]


def open_device(name: str) -> Any:
    """`cuda`, part of an OpenCL platform's name, or that after `round-trip:`."""
    return Cuda() if name == "cuda" else RoundTrip(name[11:]) if name.startswith("round-trip:") else OpenCl(name)
