#!/usr/bin/env python3
"""Runs the cases in tests/conformance/opencl translated on CUDA, or records what OpenCL drivers agree on.

KPORT=target/release/kport benches/cl2cuda/conformance.py tests/conformance/opencl/*.cl
"""

import argparse
import multiprocessing
import re
import sys
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from devices import open_device
from launches import Argument, Launch

ELEMENTS = 1024
device = cache(open_device)


def run(name: str, case: Path) -> Any:
    """The bits of `io` and `fo`."""
    warnings.simplefilter("ignore")
    text, counts = case.read_text(), np.arange(1, ELEMENTS + 1, dtype="u8")
    settings = dict(re.findall(r"(grid|block|shared)=(\S+)", text))
    grid, block = ([int(size) for size in settings[key].split(",")] for key in ("grid", "block"))
    ints = (((counts * 2654435761 % 2**32) >> 7) % 2001).astype("i4") - 1000
    floats = ((((counts * 2246822519 % 2**32) >> 9) % 2047).astype("f4") - 1023) / 256
    arguments = [
        Argument("buffer", data) for data in (ints, floats, np.zeros(ELEMENTS, "i4"), np.zeros(ELEMENTS, "i4"))
    ]
    arguments += [Argument("local", np.empty(int(settings["shared"]), "u1"))] * (settings["shared"] != "0")
    device(name).load(case, [] if name == "cuda" else re.findall(r"// options: (\S+)", text))
    return np.array(device(name).run(Launch("k", arguments, [g * b for g, b in zip(grid, block)], block))[0][2:])


def difference(case: Path, got: Any, wanted: Any) -> str:
    tolerance = float([*re.findall(r"tolerance: (\S+)", case.read_text()), 1e-5][0])
    same = np.array(
        [got[0] == wanted[0], np.isclose(got[1].view("f4"), wanted[1].view("f4"), tolerance, tolerance, equal_nan=True)]
    )
    wrong = [
        f"{('io', 'fo')[row]}[{at}] is {got[row, at]:#x}, not {wanted[row, at]:#x}" for row, at in np.argwhere(~same)
    ]
    return f"{len(wrong)} differ: {'; '.join(wrong[:3])}" if wrong else ""


def check(name: str, case: Path) -> str:
    try:
        return difference(case, run(name, case), np.fromfile(case.with_suffix(".expected"), "i4").reshape(2, -1))
    except Exception as error:  # noqa: BLE001
        return f"{error}"[:500] or repr(error)


def record(names: list[str], case: Path) -> str:
    first, *others = (run(name, case) for name in names)
    problem = next(filter(None, (difference(case, other, first) for other in others)), "")
    if not problem:
        first.tofile(case.with_suffix(".expected"))
    return problem


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", nargs="+", type=Path)
    parser.add_argument("--device", default="cuda")
    parser.add_argument(
        "--record", metavar="PLATFORM", action="append", help="write each .expected, if these platforms agree"
    )
    args = parser.parse_args()
    with ProcessPoolExecutor(min(8, multiprocessing.cpu_count()), multiprocessing.get_context("spawn")) as pool:
        problems = list(
            pool.map(partial(record, args.record) if args.record else partial(check, args.device), args.cases)
        )
    for case, problem in zip(args.cases, problems):
        if problem:
            print(f"{case.name}: {problem}")
    print(f"{problems.count('')} of {len(problems)} agree")
    sys.exit(any(problems))


if __name__ == "__main__":
    main()
