#!/usr/bin/env python3
"""Tunes the templates on one device, with every other device's winner among the variants."""

import argparse
import subprocess

import measured

# Large enough to keep a GPU busy and to overflow its cache. CPUs get the templates' own sizes.
GPU_SIZES = {
    "gemm": ["n=4096"],
    "convolution": ["n=4096"],
    "stencil": ["n=512", "k=256"],
    "reduce": ["n=134217728"],
    "scan": ["n=67108864"],
    "transpose": ["n=8192"],
    "histogram": ["n=268435456"],
    "nbody": ["n=131072"],
    "mersenne": ["n=4096", "count=8192"],
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to `ktune search`.")
    parser.add_argument("--ktune", default="ktune")
    parser.add_argument("--gpu-sizes", action="store_true")
    parser.add_argument("--only", nargs="+", default=measured.NAMES, choices=measured.NAMES)
    args, options = parser.parse_known_args()
    for name in args.only:
        winners = [",".join(map("=".join, search.winner.items())) for search in measured.read(name)]
        command = [args.ktune, "search", str(measured.template(name)), *options]
        command += [f"--try={winner}" for winner in winners]
        command += [f"--size={size}" for size in GPU_SIZES[name] if args.gpu_sizes]
        subprocess.run(command, check=True)


if __name__ == "__main__":
    main()
