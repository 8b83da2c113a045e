#!/usr/bin/env python3
"""Times `ktune run` on the n-body template with two choices of devices, in turns.

    split.py --size 524288 gpu all            does the CPU slow the GPU down?
    split.py --size 32768 pocl/2.0 pocl/2     do two sub-devices give twice the speed of one?

Tune templates/nbody.cl.j2 on the devices first. The two results must agree.
"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path
from statistics import median

import numpy as np

TEMPLATE = Path(__file__).resolve().parents[1] / "templates" / "nbody.cl.j2"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--ktune", default="ktune")
    parser.add_argument("--size", type=int, required=True)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("choices", nargs=2, metavar="SEL[,SEL...]")
    args = parser.parse_args()
    times: dict[str, list[float]] = {choice: [] for choice in args.choices}
    results = {}
    for choice in args.choices * args.rounds:
        with tempfile.TemporaryDirectory() as directory:
            command = [args.ktune, "run", TEMPLATE, f"--size=n={args.size}", "--repeat=5", "--no-check", "--json"]
            command += [f"--save={directory}", *(f"--device={selector}" for selector in choice.split(","))]
            run = json.loads(subprocess.check_output(command))
            results[choice] = np.load(Path(directory) / "accelerations.npy")
        times[choice].append(run["time_ms"])
        shares = (f"{device['id']} {device['rows']} rows in {device['chunks']}" for device in run["devices"])
        print(f"{choice}: {run['time_ms']:.1f} ms; {', '.join(shares)}", flush=True)
    first, second = results.values()
    np.testing.assert_allclose(first, second, rtol=1e-3, atol=1e-4 * np.abs(first).max(), equal_nan=False)
    one, other = map(median, times.values())
    print(f"{args.choices[1]} is {one / other:.3f} times as fast as {args.choices[0]}, and the results agree")


if __name__ == "__main__":
    main()
