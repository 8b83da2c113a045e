#!/usr/bin/env python3
"""Compares the device `native` with OpenMP, on the kernels of kernels.cuh.

    run.py [--kport PATH] [--scale 10] [--also DEVICE] [NAME...]

A figure above 1 means that the CUDA kernel is the faster. Each time is the least of several rounds.
"""

import argparse
import math
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

# Without -fno-math-errno no loop with a square root is vectorised.
HOST_FLAGS = "-O3,-march=native,-fopenmp,-fno-math-errno"
# Long sums of floats differ this much with their order.
TOLERANCE = 0.01

Results = dict[str, tuple[float, float]]


def measure(program: Path, device: str, scale: float, names: list[str], earlier: Results) -> Results:
    """The time in milliseconds and the checksum of each kernel."""
    command = [str(program.resolve()), "openmp" if device == "openmp" else "cuda", str(scale), *names]
    environment = os.environ if device == "openmp" else {**os.environ, "KPORT_DEVICE": device}
    lines = subprocess.run(command, env=environment, check=True, stdout=subprocess.PIPE, text=True).stdout
    return {
        name: (min(float(time), earlier.get(name, (math.inf, 0))[0]), float(checksum))
        for name, time, checksum in map(str.split, lines.splitlines())
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kport", default="kport")
    parser.add_argument("--program", type=Path, help="compare.cu, already built")
    parser.add_argument("--scale", type=float, default=1, help="1 is two million floats")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--also", action="append", default=[], help="another KPORT_DEVICE to time")
    parser.add_argument("names", nargs="*")
    arguments = parser.parse_args()
    devices = ["native", *arguments.also]
    results: dict[str, Results] = {device: {} for device in ["openmp", *devices]}
    with tempfile.TemporaryDirectory() as folder:
        program = arguments.program or Path(folder) / "compare"
        if not arguments.program:
            source = Path(__file__).with_name("compare.cu")
            subprocess.run([arguments.kport, "cc", "-Xcompiler", HOST_FLAGS, source, "-o", program], check=True)
        for _ in range(arguments.rounds):
            for device, earlier in results.items():
                results[device] = measure(program, device, arguments.scale, arguments.names, earlier)

    print(f"{'kernel':22}{'OpenMP, ms':>12}" + "".join(f"{device:>12}" for device in devices))
    speeds: dict[str, list[float]] = {device: [] for device in devices}
    wrong = []
    for name, (time, checksum) in results["openmp"].items():
        for device in devices:
            own_time, own_checksum = results[device][name]
            speeds[device].append(time / own_time)
            if not math.isclose(checksum, own_checksum, rel_tol=TOLERANCE):
                wrong.append(f"{name} on {device} gives {own_checksum}, not {checksum}")
        print(f"{name:22}{time:12.3f}" + "".join(f"{speeds[device][-1]:12.2f}" for device in devices))
    print(f"{'geometric mean':34}" + "".join(f"{statistics.geometric_mean(speeds[it]):12.2f}" for it in devices))
    print(f"{'least':34}" + "".join(f"{min(speeds[it]):12.2f}" for it in devices))
    print(*wrong, sep="\n", end="\n" * bool(wrong), file=sys.stderr)
    return int(bool(wrong))


if __name__ == "__main__":
    sys.exit(main())
