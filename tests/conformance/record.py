#!/usr/bin/env python3
"""Records what nvcc makes of each case, beside it: record.py CASE.cu..."""

import math
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import cupy  # type: ignore[import-not-found]

ELEMENTS = 1024


def compile_case(case: Path, scratch: Path) -> Path | None:
    cubin = scratch / f"{case.stem}.cubin"
    command = ["nvcc", "-std=c++17", "--expt-relaxed-constexpr", "-w", "-arch=native", "-cubin", "-o", str(cubin), str(case)]
    return cubin if subprocess.run(command, check=False).returncode == 0 else None


def image(setting: str, floats: Any, ints: Any) -> Any:
    """The texture or surface that a comment asks for, over the bytes of `fi` if it holds floats and else of `ii`."""
    runtime, textures = cupy.cuda.runtime, cupy.cuda.texture
    given = dict(word.split("=") for word in setting.split()[1:])
    size = [int(length) for length in given["size"].split(",")]
    kind, bits, channels = "iuf".index(given["texel"][0]), *map(int, given["texel"][1:].split("x"))
    channel_format = textures.ChannelFormatDescriptor(*(bits * (index < channels) for index in range(4)), kind)
    cube = 4 if "cube" in given else 0  # cudaArrayCubemap
    array = textures.CUDAarray(channel_format, *size, flags=cube or runtime.cudaArraySurfaceLoadStore)
    texels = (floats if kind == 2 else ints).get().view(f"{'iuf'[kind]}{bits // 8}")
    array.copy_from(texels[: math.prod(size) * channels].reshape(*size[:0:-1], size[0] * channels))
    resource = textures.ResourceDescriptor(runtime.cudaResourceTypeArray, cuArr=array)
    if setting.startswith("surface"):
        return textures.SurfaceObject(resource)
    modes = [["wrap", "clamp", "mirror", "border"].index(mode) for mode in given["address"].split(",")]
    linear, coordinates, read = (int(given.get(key, 0)) for key in ("linear", "normalized", "scaled"))
    return textures.TextureObject(resource, textures.TextureDescriptor(modes, linear, read, normalizedCoords=coordinates))


def record(case: Path, cubin: Path) -> None:
    launch = re.search(r"launch: grid=(\S+) block=(\S+) shared=(\d+)", case.read_text())
    if launch is None:
        sys.exit(f"{case} has no launch comment")
    grid, block = (tuple(map(int, sizes.split(","))) for sizes in (launch[1], launch[2]))
    counts = range(1, ELEMENTS + 1)
    ints = [((j * 2654435761 % 2**32) >> 7) % 2001 - 1000 for j in counts]
    floats = [(((j * 2246822519 % 2**32) >> 9) % 2047 - 1023) / 256 for j in counts]
    buffers = (cupy.array(ints, "i4"), cupy.array(floats, "f4"), cupy.zeros(ELEMENTS, "i4"), cupy.zeros(ELEMENTS, "f4"))
    images = [image(setting, buffers[1], buffers[0]) for setting in re.findall(r"// ((?:texture|surface): .*)", case.read_text())]
    cupy.RawModule(path=str(cubin)).get_function("k")(grid, block, (*buffers, *images), shared_mem=int(launch[3]))
    case.with_suffix(".expected").write_bytes(buffers[2].get().tobytes() + buffers[3].get().tobytes())


def main() -> None:
    cases = [Path(name) for name in sys.argv[1:]]
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor() as pool:
        cubins = list(pool.map(lambda case: compile_case(case, Path(scratch)), cases))
        for case, cubin in zip(cases, cubins):
            if cubin is not None:
                record(case, cubin)
    sys.exit(None in cubins)


if __name__ == "__main__":
    main()
