#!/usr/bin/env python3
"""Times kernels.cu under nvcc, and its translation on NVIDIA's OpenCL: speed.py [KPORT]

Needs an NVIDIA GPU, nvcc, CuPy and pyopencl. Both sides get the same input, and their outputs must agree.
"""

import subprocess
import sys
import tempfile
from itertools import pairwise
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any

import cupy  # type: ignore[import-not-found]
import numpy as np  # type: ignore[import-not-found]
import pyopencl as cl  # type: ignore[import-not-found]

ELEMENTS = 1 << 27
RUNS = 15
Sizes = tuple[int, ...]

# Each kernel's grid, block and size.
LAUNCHES: dict[str, tuple[Sizes, Sizes, int]] = {
    "gemm": ((64, 64), (16, 16), 4096),
    "warp_sum": ((4096,), (256,), ELEMENTS),
    "softmax": ((16384,), (256,), 4096),
    "scan": ((ELEMENTS // 256,), (256,), ELEMENTS),
    "histogram": ((2048,), (256,), ELEMENTS),
    "stencil": ((16, 128, 256), (32, 4, 2), 512),
    "transpose": ((256, 256), (32, 8), 8192),
    "nbody": ((512,), (256,), 131072),
    "half_polynomial": ((ELEMENTS // 512,), (256,), 0),
    "bfloat16_axpy": ((ELEMENTS // 512,), (256,), ELEMENTS // 2),
    "black_scholes": ((ELEMENTS // 1024,), (256,), ELEMENTS // 4),
    "bitonic": ((16384,), (1024,), 0),
    "mandelbrot": ((32, 8192), (256, 1), 8192),
    "gather": ((32768,), (256,), 3_000_000),
}


def time_cuda(module: Any, name: str, data: Any) -> tuple[float, Any]:
    grid, block, size = LAUNCHES[name]
    kernel, out = module.get_function(name), cupy.zeros(ELEMENTS, "f4")
    events = [cupy.cuda.Event() for _ in range(RUNS + 1)]
    for event in events:
        kernel(grid, block, (out, data, np.int32(size)))
        event.record()
    result = out.get()
    return median(map(cupy.cuda.get_elapsed_time, events, events[1:])), result


def time_opencl(queue: Any, program: Any, name: str, data: Any) -> tuple[float, Any]:
    grid, block, size = LAUNCHES[name]
    result = np.zeros(ELEMENTS, "f4")
    out = cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=result)
    kernel, items = cl.Kernel(program, name), tuple(groups * each for groups, each in zip(grid, block))
    events = [kernel(queue, items, block, out, data, np.int32(size)) for _ in range(RUNS + 1)]
    cl.enqueue_copy(queue, result, out)
    # From one end to the next, as on CUDA, so that both sides include the gap between launches.
    return median((b.profile.end - a.profile.end) / 1e6 for a, b in pairwise(events)), result


def main() -> None:
    kport, source = (sys.argv[1:] or ["kport"])[0], Path(__file__).with_name("kernels.cu")
    translation = subprocess.run([kport, "cuda2cl", source, "-o", "-"], stdout=subprocess.PIPE, text=True, check=True).stdout
    platform = next(platform for platform in cl.get_platforms() if "NVIDIA" in platform.name)
    context = cl.Context(platform.get_devices()[:1])
    queue = cl.CommandQueue(context, properties=cl.command_queue_properties.PROFILING_ENABLE)
    program = cl.Program(context, translation).build()
    host = np.random.default_rng(0).random(ELEMENTS, "f4")
    on_cuda, on_opencl = cupy.asarray(host), cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=host)
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run(["nvcc", "-std=c++17", "-O3", "-arch=native", "-cubin", "-o", f"{scratch}/k.cubin", source], check=True)
        module = cupy.RawModule(path=f"{scratch}/k.cubin")
        print(f"{context.devices[0].name}\n{'kernel':18}{'nvcc ms':>9}{'kport ms':>10}{'speed':>7}")
        ratios = []
        for name in LAUNCHES:
            native, wanted = time_cuda(module, name, on_cuda)
            ported, got = time_opencl(queue, program, name, on_opencl)
            if not cupy.allclose(cupy.asarray(got), cupy.asarray(wanted), 1e-3, 1e-4):
                sys.exit(f"{name}: the outputs differ")
            ratios.append(native / ported)
            print(f"{name:18}{native:9.3f}{ported:10.3f}{ratios[-1]:7.2f}", flush=True)
    print(f"geometric mean {geometric_mean(ratios):.3f}, least {min(ratios):.3f}")


if __name__ == "__main__":
    main()
