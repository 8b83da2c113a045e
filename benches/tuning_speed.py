#!/usr/bin/env python3
"""Times ktune beside Kernel Tuner on the whole space of kernels/gemm.cu or gemm.cl.

Both start with cold compiler caches and check every variant's output. ktune's time is its whole
process; Kernel Tuner's is tune_kernel() alone, without Python's start-up or the reference product.

    benches/tuning_speed.py kernels/gemm.cu --device cuda --quick 48 --repeat 5
    benches/tuning_speed.py kernels/gemm.cl --device NVIDIA
    taskset -c 0,1 benches/tuning_speed.py kernels/gemm.cl --device Portable --n 256 --tolerate-wrong

Needs kernel-tuner, with cuda-python or pyopencl. For a .cl file, --device is part of the OpenCL
platform's name.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
import tomllib
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Configuration = frozenset[tuple[str, int]]


@dataclass
class Search:
    wall_s: float
    times_ms: dict[Configuration, float]
    winner: Configuration


def ktune_device(args: argparse.Namespace) -> str:
    """A platform's name may also match a CUDA device."""
    if not args.file.endswith(".cl"):
        return args.device
    devices = json.loads(subprocess.check_output([args.ktune, "devices", "--json"]))["devices"]
    return next(d["id"] for d in devices if d["api"] == "opencl" and args.device.lower() in d["platform"].lower())


def run_ktune(args: argparse.Namespace, *extra: str) -> Search:
    """ktune gives the drivers a fresh cache of its own, so every run is cold."""
    with tempfile.TemporaryDirectory() as directory:
        command = [args.ktune, "search", args.file, "--device", ktune_device(args), "--json"]
        command += ["--size", f"n={args.n}", "--db", f"{directory}/bench.db", *extra]
        start = time.perf_counter()
        output = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
        wall_s = time.perf_counter() - start
    [device] = json.loads(output)["devices"]
    passed = [trial for trial in device["trials"] if trial["status"] == "ok"]
    times = {frozenset(trial["params"].items()): trial["time_ms"] for trial in passed}
    return Search(wall_s, times, frozenset(device["best"]["params"].items()))


def run_kernel_tuner(args: argparse.Namespace) -> Search:
    os.environ.update(PYOPENCL_NO_CACHE="1", CUDA_CACHE_DISABLE="1", POCL_KERNEL_CACHE="0")
    warnings.simplefilter("ignore")
    # Imported here, since they read those variables.
    import kernel_tuner  # type: ignore
    import numpy as np  # type: ignore

    source, n = Path(args.file).read_text(), args.n
    params = tomllib.loads(source[len("/* ktune") : source.index("*/")])["params"]
    a, b = np.random.default_rng(0).random((2, n, n), np.float32)
    is_opencl = args.file.endswith(".cl")
    verdicts: list[bool] = []

    def verify(answer: list[Any], result: list[Any], atol: float) -> bool:
        """Kernel Tuner's own check, but it would end the search at a variant that a driver miscompiles."""
        verdicts.append(bool(np.allclose(answer[0], result[0], atol=atol)))
        return True

    options = {
        "grid_div_x": ["block_size_x", "TN"],
        "grid_div_y": ["block_size_y", "TM"],
        "answer": [a @ b, None, None, None],
        "atol": 0.1,
        "lang": "OpenCL" if is_opencl else "nvcuda",
        "platform": platform_index(args.device) if is_opencl else 0,
        "quiet": True,
        "verify": verify if args.tolerate_wrong else None,
    }
    arguments = [np.zeros_like(a), a, b, np.int32(n)]
    start = time.perf_counter()
    results, _ = kernel_tuner.tune_kernel("gemm", source, (n, n), arguments, params, **options)
    wall_s = time.perf_counter() - start
    passed = [result for result in results if isinstance(result.get("time"), float)]
    if verdicts:
        del verdicts[: -len(passed)]  # its warm-up run is checked too
        passed = [result for result, is_right in zip(passed, verdicts, strict=True) if is_right]
    times = {frozenset((name, r[name]) for name in params): r["time"] for r in passed}
    return Search(wall_s, times, min(times, key=times.__getitem__))


def platform_index(name: str) -> int:
    import pyopencl  # type: ignore

    names = [platform.name.lower() for platform in pyopencl.get_platforms()]
    return next(index for index, known in enumerate(names) if name.lower() in known)


def report(label: str, search: Search, whole: Search, peer: Search | None) -> None:
    """Winners are compared on one clock: that of ktune's first search of the whole space."""
    behind = whole.times_ms[search.winner] / min(whole.times_ms.values()) - 1
    share = f" (1/{peer.wall_s / search.wall_s:.1f} of the peer's)" if peer else ""
    winner = " ".join(f"{name}={value}" for name, value in sorted(search.winner))
    print(
        f"{label}: {len(search.times_ms)} variants in {search.wall_s:.2f} s{share}; winner "
        f"{search.times_ms[search.winner]:.4f} ms, {behind:+.1%} from the optimum: {winner}",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("file")
    parser.add_argument("--device", required=True)
    parser.add_argument("--n", type=int, default=2048)
    parser.add_argument("--ktune", default="target/release/ktune")
    parser.add_argument("--repeat", type=int, default=1, help="searches of each kind")
    parser.add_argument(
        "--quick", metavar="BUDGET", action="append", default=[], help="also run the default strategy"
    )
    parser.add_argument(
        "--tolerate-wrong", action="store_true", help="keep the peer going past wrong variants"
    )
    parser.add_argument("--no-peer", action="store_true")
    args = parser.parse_args()

    wholes = [run_ktune(args, "--strategy", "exhaustive") for _ in range(args.repeat)]
    quick = [
        (f"ktune, budget {budget}, seed {seed}", run_ktune(args, "--budget", budget, "--seed", str(seed)))
        for budget in args.quick
        for seed in range(args.repeat)
    ]
    peer = None if args.no_peer else run_kernel_tuner(args)
    if peer:
        report("Kernel Tuner", peer, wholes[0], None)
    for label, search in [("ktune, whole space", whole) for whole in wholes] + quick:
        report(label, search, wholes[0], peer)


if __name__ == "__main__":
    main()
