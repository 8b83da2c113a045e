#!/usr/bin/env python3
"""Runs piglit's OpenCL C tests on a driver and translated, and compares the two.

    KPORT=target/release/kport benches/cl2cuda/piglit.py /usr/lib/x86_64-linux-gnu/piglit

Without a GPU: --reference Intel --translated round-trip:Intel
"""

import argparse
import json
import os
import queue
import re
import shlex
import subprocess
import sys
import threading
import warnings
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from devices import open_device
from launches import Refused
from piglit_cases import launch_of, sections

FILE_TIMEOUT_S = 120


def outcomes(device: Any, path: Path) -> list[str]:
    config, tests = sections(path)
    source = path.with_name(config.get("program_source_file", path.name))
    macros = re.findall(r"-D\s*(\S+)", shlex.join(shlex.split(config.get("build_options", ""))))
    found = []
    try:
        device.load(source, [f"-D{macro}" for macro in macros])
    except Exception as error:  # noqa: BLE001
        return [f"{'refused' if isinstance(error, Refused) else 'error'}: {error}"] * len(tests)
    for test in tests:
        try:
            launch, expected = launch_of(test)
            results = device.run(launch)[0]
            difference = next(
                filter(None, (wanted.first_difference(results[index]) for index, wanted in expected.items())), None
            )
            found.append(f"wrong: {difference}" if difference else "pass")
        except Exception as error:  # noqa: BLE001
            found.append(f"{'refused' if isinstance(error, Refused) else 'error'}: {error!r}"[:400])
    return found


def work(name: str) -> None:
    """Answers each path on standard input. An error may have spoilt the context, so the worker ends after one."""
    warnings.simplefilter("ignore")
    np.seterr(all="ignore")
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    device = open_device(name)
    for line in sys.stdin:
        found = outcomes(device, Path(line.strip()))
        is_spoilt = any(outcome.startswith("error") for outcome in found)
        print(json.dumps([found, is_spoilt]), file=answers, flush=True)
        if is_spoilt:
            return


def run_all(name: str, files: list[Path], jobs: int) -> dict[str, list[str]]:
    pending: queue.SimpleQueue[Path | None] = queue.SimpleQueue()
    results = {}
    for item in [*files, *[None] * jobs]:
        pending.put(item)

    def feed(_: int) -> None:
        worker = None
        while path := pending.get():
            command = [sys.executable, __file__, "--worker", name]
            worker = worker or subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
            )
            assert worker.stdin and worker.stdout
            timer = threading.Timer(FILE_TIMEOUT_S, worker.kill)
            timer.start()
            print(path, file=worker.stdin, flush=True)
            answer = worker.stdout.readline()
            timer.cancel()
            results[path.name], is_spoilt = (
                json.loads(answer) if answer else (["error: crash or timeout"] * len(sections(path)[1]), True)
            )
            worker = None if is_spoilt else worker
        if worker:
            worker.communicate()

    with ThreadPoolExecutor(jobs) as pool:
        list(pool.map(feed, range(jobs)))
    return results


def main() -> None:
    if sys.argv[1:2] == ["--worker"]:
        return work(sys.argv[2])
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("piglit", type=Path, help="the folder that holds tests/ and generated_tests/")
    parser.add_argument("--reference", default="NVIDIA", help="part of an OpenCL platform's name")
    parser.add_argument("--translated", default="cuda")
    parser.add_argument("--only", default="", help="a regular expression for file names")
    parser.add_argument("--keep", type=Path, help="a JSON file for the reference's results, which is reused")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    args = parser.parse_args()
    found = [
        path
        for folder in ("tests/cl/program/execute", "generated_tests/cl")
        for path in (args.piglit / folder).rglob("*")
    ]
    files = [
        path for path in sorted(found) if path.suffix in (".cl", ".program_test") and re.search(args.only, path.name)
    ]
    files = [path for path in files if sections(path)[1]]
    reference = (
        json.loads(args.keep.read_text())
        if args.keep and args.keep.exists()
        else run_all(args.reference, files, args.jobs)
    )
    if args.keep:
        args.keep.write_text(json.dumps(reference))
    translated = run_all(args.translated, files, args.jobs)
    counts: Counter[str] = Counter()
    for path in files:
        rows = list(zip(sections(path)[1], reference[path.name], translated[path.name]))
        counts.update(f"{before.partition(':')[0] == 'pass'} {after.partition(':')[0]}" for _, before, after in rows)
        lost = [(test, after) for test, before, after in rows if before == "pass" != after]
        if lost:
            print(f"{path.name}: {len(lost)} of {len(rows)}, first `{lost[0][0].get('name')}`: {lost[0][1]}")
    passing = sum(count for key, count in counts.items() if key.startswith("True"))
    print(f"{counts.total()} cases in {len(files)} files; {passing} pass on {args.reference}")
    print(
        f"Of those, on {args.translated}:",
        ", ".join(f"{counts[f'True {key}']} {key}" for key in ("pass", "refused", "error", "wrong")),
    )
    print(
        "Of the others:", ", ".join(f"{counts[f'False {key}']} {key}" for key in ("pass", "refused", "error", "wrong"))
    )
    for path in files:
        for test, before, after in zip(sections(path)[1], reference[path.name], translated[path.name]):
            if before != "pass" and after.startswith("wrong"):
                print(f"  {path.name}, `{test.get('name')}`: {after}; reference {before[:70]}")
                break


if __name__ == "__main__":
    main()
