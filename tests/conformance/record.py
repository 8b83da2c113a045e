#!/usr/bin/env python3
"""Records what nvcc makes of each case, beside it: record.py CASE.cu..."""

import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cupy  # type: ignore[import-not-found]

ELEMENTS = 1024


def compile_case(case: Path, scratch: Path) -> Path | None:
    cubin = scratch / f"{case.stem}.cubin"
    command = ["nvcc", "-std=c++17", "--expt-relaxed-constexpr", "-w", "-arch=native", "-cubin", "-o", str(cubin), str(case)]
    return cubin if subprocess.run(command, check=False).returncode == 0 else None


def record(case: Path, cubin: Path) -> None:
    launch = re.search(r"launch: grid=(\S+) block=(\S+) shared=(\d+)", case.read_text())
    if launch is None:
        sys.exit(f"{case} has no launch comment")
    grid, block = (tuple(map(int, sizes.split(","))) for sizes in (launch[1], launch[2]))
    counts = range(1, ELEMENTS + 1)
    ints = [((j * 2654435761 % 2**32) >> 7) % 2001 - 1000 for j in counts]
    floats = [(((j * 2246822519 % 2**32) >> 9) % 2047 - 1023) / 256 for j in counts]
    buffers = (cupy.array(ints, "i4"), cupy.array(floats, "f4"), cupy.zeros(ELEMENTS, "i4"), cupy.zeros(ELEMENTS, "f4"))
    cupy.RawModule(path=str(cubin)).get_function("k")(grid, block, buffers, shared_mem=int(launch[3]))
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
