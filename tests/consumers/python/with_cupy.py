"""Runs gemm's CUDA winners with CuPy, and checks the results: with_cupy.py WINNERS.json

WINNERS.json is what `ktune best gemm --json` prints.
"""

import json
import sys
from pathlib import Path
from typing import Any

import cupy as cp  # type: ignore[import-not-found, unused-ignore]
import numpy as np


def multiply(winner: dict[str, Any]) -> None:
    n, launch = winner["size"]["n"], winner["launches"][0]
    gemm = cp.RawKernel(winner["source"], launch["entry"], tuple(winner["options"]))
    block = tuple(launch["local"])
    grid = tuple(threads // size for threads, size in zip(launch["global"], block))

    # Small whole numbers make the product exact.
    a, b = np.random.default_rng(0).integers(-3, 4, (2, n, n)).astype(np.float32)
    c = cp.asarray(np.zeros_like(a))
    arguments = (c, cp.asarray(a), cp.asarray(b), np.int32(n))
    gemm(grid, block, arguments, shared_mem=launch["shared_bytes"])
    if not np.array_equal(c.get(), a @ b):
        sys.exit("error: the product is wrong")
    print(f"{winner['device']['name']}: the product is right")


def main() -> None:
    winners = json.loads(Path(sys.argv[1]).read_text())["winners"]
    winners = [winner for winner in winners if winner["device"]["api"] == "cuda"]
    if not winners:
        sys.exit("error: the kernel was not tuned on CUDA")
    for winner in winners:
        multiply(winner)


if __name__ == "__main__":
    main()
