#!/usr/bin/env python3
"""Counts the OpenCL files in a folder that translate, and then compile for CUDA.

KPORT=target/release/kport benches/cl2cuda/corpus.py /usr/share/darktable/kernels
"""

import argparse
import multiprocessing
import subprocess
import tempfile
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path

from devices import OpenCl
from launches import Refused, nvrtc, to_cuda


@cache
def device(platform: str) -> OpenCl:
    warnings.simplefilter("ignore")
    return OpenCl(platform)


def outcome(args: argparse.Namespace, path: Path) -> str:
    if args.builds_on:
        driver = device(args.builds_on)
        try:
            driver.load(path, ["-cl-std=CL3.0"])
        except driver.cl.Error:
            return "not counted"
    try:
        source = to_cuda(path, [])[0]
        if args.nvrtc:
            nvrtc(source, ["-arch=compute_90"], "PTX")
            return "compiles"
    except (Refused, RuntimeError) as error:
        return str(error)
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "k.cu").write_text(source)
        done = subprocess.run(
            ["nvcc", "-w", "-arch=sm_90", "-cubin", "k.cu"], cwd=scratch, capture_output=True, text=True, check=False
        )
    return done.stderr[:600] if done.returncode else "compiles"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--builds-on", metavar="PLATFORM", help="count only the files that this OpenCL platform builds")
    parser.add_argument("--nvrtc", action="store_true", help="compile with NVRTC, not nvcc")
    args = parser.parse_args()
    files = sorted(args.folder.glob("*.cl"))
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
        outcomes = list(pool.map(partial(outcome, args), files))
    for path, text in zip(files, outcomes):
        if text not in ("compiles", "not counted"):
            print(f"{path.name}: {text}")
    print(f"{outcomes.count('compiles')} of {len(files) - outcomes.count('not counted')} translate and compile")


if __name__ == "__main__":
    main()
