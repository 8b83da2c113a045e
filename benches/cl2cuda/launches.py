"""A launch and its arguments, and what translation makes of them."""

import ctypes
import json
import math
import os
import shutil
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

ORDERS = {
    "R": (0x10B0, 1),
    "A": (0x10B1, 1),
    "RG": (0x10B2, 2),
    "RA": (0x10B3, 2),
    "RGBA": (0x10B5, 4),
    "BGRA": (0x10B6, 4),
}
DATA_TYPES = {
    "SNORM_INT8": (0x10D0, "i1"), "SNORM_INT16": (0x10D1, "i2"), "UNORM_INT8": (0x10D2, "u1"), "UNORM_INT16": (0x10D3, "u2"),
    "SIGNED_INT8": (0x10D7, "i1"), "SIGNED_INT16": (0x10D8, "i2"), "SIGNED_INT32": (0x10D9, "i4"),
    "UNSIGNED_INT8": (0x10DA, "u1"), "UNSIGNED_INT16": (0x10DB, "u2"), "UNSIGNED_INT32": (0x10DC, "u4"),
    "HALF_FLOAT": (0x10DD, "f2"), "FLOAT": (0x10DE, "f4"),
}  # fmt: skip
ADDRESSING = ["NONE", "CLAMP_TO_EDGE", "CLAMP", "REPEAT", "MIRRORED_REPEAT"]


class Refused(Exception):
    """kport gave an error instead of a translation."""


@dataclass
class Argument:
    """`kind` is value, buffer, local, image or sampler. An image's data has the shape ([depth, ]height, width, channels)."""

    kind: str
    data: Any = None
    order: str = "RGBA"
    data_type: str = "FLOAT"
    layout: str = "plain"  # or array, whose first axis counts layers, or buffer
    sampler: tuple[bool, str, bool] = (False, "NONE", False)  # normalised, addressing, linear


@dataclass
class Launch:
    kernel: str
    arguments: list[Argument]
    size: list[int]
    group: list[int] | None = None
    offset: list[int] = field(default_factory=list)
    repeats: int = 0

    def block(self) -> list[int]:
        return self.group or [math.gcd(self.size[0], 256), *[1] * (len(self.size) - 1)]


def kport(*arguments: Any) -> None:
    done = subprocess.run(
        [os.environ.get("KPORT", "kport"), *map(str, arguments)], capture_output=True, text=True, check=False
    )
    if done.returncode:
        raise Refused(done.stderr.partition("\n")[0])


def new_names(manifest: Path) -> dict[str, str]:
    return {
        kernel["source_name"].rpartition("::")[2]: kernel["name"]
        for kernel in json.loads(manifest.read_text())["kernels"]
    }


def to_cuda(path: Path, options: list[str]) -> tuple[str, dict[str, str]]:
    """The translation, and the new name of each kernel."""
    with tempfile.TemporaryDirectory() as scratch:
        kport("cl2cuda", path, *options, "-o", f"{scratch}/k.cu", "--manifest")
        return Path(scratch, "k.cu").read_text(), new_names(Path(scratch, "k.json"))


def nvrtc(source: str, options: list[str], output: str = "CUBIN") -> bytes:
    home = Path(os.environ.get("CUDA_HOME") or Path(shutil.which("nvcc") or "").resolve().parents[1])
    for builtins in home.glob("lib*/libnvrtc-builtins.so*"):
        ctypes.CDLL(str(builtins))
    library = ctypes.CDLL(str(next(home.glob("lib*/libnvrtc.so*"))))
    program, size = ctypes.c_void_p(), ctypes.c_size_t()
    library.nvrtcCreateProgram(ctypes.byref(program), source.encode(), b"k.cu", 0, None, None)
    failed = library.nvrtcCompileProgram(
        program, len(options) + 1, (ctypes.c_char_p * (len(options) + 1))(b"-w", *map(str.encode, options))
    )
    part = "ProgramLog" if failed else output
    getattr(library, f"nvrtcGet{part}Size")(program, ctypes.byref(size))
    result = ctypes.create_string_buffer(size.value)
    getattr(library, f"nvrtcGet{part}")(program, result)
    library.nvrtcDestroyProgram(ctypes.byref(program))
    if failed:
        raise RuntimeError(result.value.decode()[:600])
    return result.raw


def launch_macros(source: str, launch: Launch) -> list[str]:
    """What an OpenCL launch can say and a CUDA launch cannot."""
    offsets = [f"-DKP_OFFSET_{axis}={offset}" for axis, offset in zip("XYZ", launch.offset) if offset]
    return offsets + [f"-DKP_WORK_DIM={len(launch.size)}"] * ("KP_WORK_DIM" in source)


def carve(arguments: list[Argument]) -> tuple[list[Argument], int]:
    """The arguments of the translated kernel, and its bytes of dynamic shared memory."""
    kept, total = [argument for argument in arguments if argument.kind != "local"], 0
    for local in (argument for argument in arguments if argument.kind == "local"):
        kept += [Argument("value", np.array([total], "u4"))] * (total > 0)
        total += -(-local.data.nbytes // 128) * 128
    return kept, total
