#!/usr/bin/env python3
"""What `kport cc` costs beside its peers: overheads.py KPORT PLATFORM [FLAG...]

A launch is compared with a bare OpenCL enqueue on PLATFORM, and a build with nvcc's. FLAGs go to the C++ compiler.
The bare enqueue is also timed with each thing that the runtime asks of the driver, to show where a difference lies.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
PROGRAMS = HERE.parent.parent / "tests/conformance/programs"
ROUNDS = 5
TRAITS = ["svm", "3d", "profiling", "flush"]


def median_launch(command: list[str], platform: str) -> float:
    output = subprocess.check_output(command, env={**os.environ, "KPORT_DEVICE": platform}, text=True)
    return statistics.median(map(float, output.split()[2:]))


def launches(kport: str, platform: str, flags: list[str], scratch: Path) -> None:
    ours, bare = str(scratch / "ours"), str(scratch / "bare")
    subprocess.check_call([kport, "cc", "-O2", HERE / "launch.cu", "-o", ours])
    subprocess.check_call(["c++", "-O2", HERE / "launch_bare.cpp", *flags, "-l:libOpenCL.so.1", "-o", bare])
    trait_sets = [[trait] for trait in TRAITS] + [TRAITS]
    commands = [[ours], [bare, platform], *([bare, platform, *traits] for traits in trait_sets)]
    rounds = [[median_launch(command, platform) for command in commands] for _ in range(ROUNDS)]
    with_runtime, without, *with_traits = (statistics.median(times) for times in zip(*rounds))
    print(f"launch: {with_runtime:.2f} µs, bare {without:.2f} µs, ratio {with_runtime / without:.2f}")
    for traits, microseconds in zip(trait_sets, with_traits):
        print(f"  bare with {', '.join(traits)}: {microseconds:.2f} µs")


def build_seconds(compiler: list[str], source: Path) -> float:
    start = time.perf_counter()
    subprocess.check_call([*compiler, "-O2", "-w", source, "-o", source.with_suffix("")])
    return time.perf_counter() - start


def builds(kport: str, scratch: Path) -> None:
    source = scratch / "joined.cu"
    parts = [(PROGRAMS / f"{name}.cu").read_text() for name in ("launch_templates", "host_raii_and_threads", "algo_reduce_and_scan")]
    source.write_text("".join(part.replace("int main(", f"int main{index or ''}(") for index, part in enumerate(parts)))
    pairs = [(build_seconds([kport, "cc"], source), build_seconds(["nvcc"], source)) for _ in range(ROUNDS)]
    ours, theirs = (statistics.median(times) for times in zip(*pairs))
    print(f"build of {len(source.read_text().splitlines())} lines: {ours:.2f} s, nvcc {theirs:.2f} s")


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        launches(sys.argv[1], sys.argv[2], sys.argv[3:], Path(folder))
        builds(sys.argv[1], Path(folder))
