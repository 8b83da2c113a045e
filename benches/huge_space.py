#!/usr/bin/env python3
"""How soon ktune starts on a constrained space of 10^9 points, and the memory that it needs.

    benches/huge_space.py --device cpu [--peer]

With --peer, Kernel Tuner builds a space with the same constraints and 10^7 points, since it cannot
hold the large one. Linux only.
"""

import argparse
import json
import resource
import sqlite3
import subprocess
import tempfile
import time
from pathlib import Path

CONSTRAINTS = ["P0 + P1 <= 14", "(P2 + P3 + P6) % 3 == 0", "P4 * P5 < 60"]


def kernel(parameters: int) -> str:
    names = [f"P{index}" for index in range(parameters)]
    values = "\n".join(f"{name} = {list(range(10))}" for name in names)
    return f"""/* ktune
constraints = {json.dumps(CONSTRAINTS)}
launch = {{ global = [4096], local = [64] }}
args = {{ y = {{ len = 4096, output = true }} }}
[params]
{values}
*/
kernel void fill(global float *y) {{ y[get_global_id(0)] = 1 + ({" + ".join(names)}) * 1e-9f; }}
"""


def peak_megabytes(pid: int) -> float:
    """0 once the process has ended."""
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return max((int(line.split()[1]) / 1000 for line in lines if line.startswith("VmHWM")), default=0)


def run_ktune(program: str, device: str, strategy: str) -> None:
    with tempfile.TemporaryDirectory() as directory:
        source, database = Path(directory, "fill.cl"), Path(directory, "bench.db")
        source.write_text(kernel(9))
        command = [program, "search", str(source), "--db", str(database), "--device", device]
        start, peak = time.time(), 0.0
        process = subprocess.Popen(
            [*command, "--strategy", strategy, "--budget", "12"], stdout=subprocess.DEVNULL
        )
        while process.poll() is None:
            peak = max(peak, peak_megabytes(process.pid))
            time.sleep(0.01)
        if process.returncode != 0:
            raise SystemExit("ktune failed")
        times = [
            row[0] / 1e6 - start for row in sqlite3.connect(database).execute("SELECT tried_at FROM trials")
        ]
    first, second = sorted(times)[:2]
    worker = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1000
    print(
        f"ktune, {strategy}, 10^9 points: the reference starts after {first:.2f} s and the strategy's first "
        f"after {second:.2f} s; {peak:.0f} MB (the largest worker so far, with its driver: {worker:.0f} MB)"
    )


def run_kernel_tuner() -> None:
    from kernel_tuner.searchspace import Searchspace  # type: ignore

    start = time.perf_counter()
    space = Searchspace({f"P{index}": list(range(10)) for index in range(7)}, CONSTRAINTS, 1024)
    elapsed, peak = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
    print(f"Kernel Tuner, 10^7 points ({space.size} valid): ready after {elapsed:.1f} s; {peak:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--device", required=True)
    parser.add_argument("--ktune", default="target/release/ktune")
    parser.add_argument("--peer", action="store_true")
    args = parser.parse_args()
    for strategy in ["model", "random", "exhaustive"]:
        run_ktune(args.ktune, args.device, strategy)
    if args.peer:
        run_kernel_tuner()


if __name__ == "__main__":
    main()
