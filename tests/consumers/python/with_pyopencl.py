"""Runs gemm's winners with pyopencl, and checks the results: with_pyopencl.py WINNERS.json

WINNERS.json is what `ktune best gemm --json` prints.
"""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pyopencl as cl  # type: ignore[import-not-found, unused-ignore]
import pyopencl.array as cl_array  # type: ignore[import-not-found, unused-ignore]


def multiply(device: cl.Device, winner: dict[str, Any]) -> None:
    n, launch = winner["size"]["n"], winner["launches"][0]
    context = cl.Context([device])
    queue = cl.CommandQueue(context)
    program = cl.Program(context, winner["source"]).build(winner["options"])
    gemm = cl.Kernel(program, launch["entry"])

    # Small whole numbers make the product exact.
    a, b = np.random.default_rng(0).integers(-3, 4, (2, n, n)).astype(np.float32)
    on_device = [cl_array.to_device(queue, host) for host in (np.zeros_like(a), a, b)]
    buffers = [array.data for array in on_device]
    gemm(queue, launch["global"], launch["local"] or None, *buffers, np.int32(n))
    if not np.array_equal(on_device[0].get(), a @ b):
        sys.exit("error: the product is wrong")
    print(f"{device.name}: the product is right")


def main() -> None:
    winners = json.loads(Path(sys.argv[1]).read_text())["winners"]
    pairs = [
        (device, winner)
        for platform in cl.get_platforms()
        for device in platform.get_devices()
        for winner in winners
        if (winner["device"]["platform"], winner["device"]["name"])
        == (platform.name.strip(), device.name.strip())
    ]
    if not pairs:
        sys.exit("error: no device here has a winner")
    for device, winner in pairs:
        multiply(device, winner)


if __name__ == "__main__":
    main()
