#!/usr/bin/env python3
"""Measures the time and memory of `kport cuda2cl` on growing files: scaling.py [KPORT]"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

RUNS = 5


def source_of(lines: int) -> str:
    """Copies of kernels.cu, each in a namespace and with names of its own."""
    head, body = Path(__file__).with_name("kernels.cu").read_text().split("__device__", 1)
    head = head.replace('extern "C" ', "")
    copies = range(lines // body.count("\n") + 1)
    return head + "".join(f"namespace copy{index} {{\n__device__{body}}}\n" for index in copies)


def measure(kport: str, path: Path) -> tuple[float, float]:
    start = time.perf_counter()
    child = subprocess.Popen([kport, "cuda2cl", path])
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit("the translation failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def main() -> None:
    kport = (sys.argv[1:] or ["kport"])[0]
    with tempfile.TemporaryDirectory() as scratch:
        for lines in (1_000, 10_000, 30_000, 100_000):
            path = Path(scratch) / f"{lines}.cu"
            path.write_text(source_of(lines))
            seconds, megabytes = min(measure(kport, path) for _ in range(RUNS))
            print(f"{lines:7} lines {seconds:7.3f} s {megabytes:6.0f} MB", flush=True)


if __name__ == "__main__":
    main()
