#!/usr/bin/env python3
"""The memory and the time that `ktune report` and `ktune db export` need for a large database.

    benches/many_trials.py [--trials 1000000] [--devices 2]

The trials are made up: eight parameters, and one in ten has failed. Linux only.
"""

import argparse
import hashlib
import json
import os
import random
import sqlite3
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

SCHEMA = Path(__file__).parent.parent / "tuning-db/schema/0001.sql"
COMMANDS = {
    "report": ["report", "-o", "report.html"],
    "export as text": ["db", "export", "-o", "results.json"],
    "export as CSV": ["db", "export", "-o", "results.csv"],
    "export as T4": ["db", "export", "--format", "t4", "--device", "card 0", "-o", "t4.json"],
}


def key(number: int) -> str:
    return hashlib.sha256(str(number).encode()).hexdigest()[:32]


def trials(count: int, devices: int) -> Iterator[tuple[object, ...]]:
    generator = random.Random(0)
    for number in range(count):
        digits = f"{number // devices:08}"
        params = json.dumps({f"PARAM_{place}": 2 ** int(digit) for place, digit in enumerate(digits)})
        outcome = ("ok", "", 1 + generator.random(), 0.01, 7)
        failure = ("wrong", f"c[{number}] is 0.5, not 1.5", None, None, 0)
        search = (key(number), "problem", f"device {number % devices}", params, number < devices)
        yield (*search, *(failure if number % 10 == 9 else outcome), 0, None, key(-number), "", number, number)


def write_database(path: Path, count: int, devices: int) -> None:
    database = sqlite3.connect(path)
    database.executescript(SCHEMA.read_text())
    database.executescript(f"PRAGMA user_version = 1; PRAGMA application_id = {int.from_bytes(b'ktun')}")
    database.execute("INSERT INTO problems VALUES ('problem', 'gemm', 'gemm.cu', 'revision', '{\"n\": 1024}')")
    for device in range(devices):
        row = (f"device {device}", "cuda", "nvidia", f"card {device}", "sm_90", "gpu", "CUDA", "13.0")
        database.execute("INSERT INTO devices VALUES (?,?,?,?,?,?,?,?)", row)
    database.executemany(f"INSERT INTO trials VALUES ({','.join('?' * 16)})", trials(count, devices))
    database.commit()
    database.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--trials", type=int, default=1_000_000)
    parser.add_argument("--devices", type=int, default=1)
    parser.add_argument("--ktune", type=Path, default="target/release/ktune")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        write_database(Path(directory, "ktune.db"), args.trials, args.devices)
        for name, command in COMMANDS.items():
            start = time.time()
            process = subprocess.Popen([args.ktune.resolve(), *command, "--db", "ktune.db"], cwd=directory)
            _, status, usage = os.wait4(process.pid, 0)
            if status != 0:
                raise SystemExit(f"{name} failed")
            output = Path(directory, command[-1])
            print(
                f"{name}: {usage.ru_maxrss * 1024 / 1e6:.0f} MB of memory, {time.time() - start:.0f} s, "
                f"{output.stat().st_size / 1e6:.2f} MB written",
                flush=True,
            )
            output.unlink()


if __name__ == "__main__":
    main()
