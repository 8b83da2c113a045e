#!/usr/bin/env python3
"""Times the kernels of kernels.cl on NVIDIA's OpenCL and translated on CUDA, and checks that the outputs agree."""

import statistics
import sys
from pathlib import Path
from typing import Any

import numpy as np
from devices import open_device
from launches import Argument, Launch

REPEATS = 15


def launches() -> list[Launch]:
    random, n, count = np.random.default_rng(1), 4096, 1 << 24
    noise = random.random(4 * count, "f4")

    def floats(length: int) -> Argument:
        return Argument("buffer", noise[:length])

    def zeros(length: int, dtype: str = "f4", kind: str = "buffer") -> Argument:
        return Argument(kind, np.zeros(length, dtype))

    def value(number: Any, dtype: str = "i4") -> Argument:
        return Argument("value", np.array([number], dtype))

    image = Argument("image", noise.reshape(n, n, 4))
    return [
        Launch("axpy", [floats(4 * count), floats(4 * count), value(0.5, "f4")], [count], [256]),
        Launch("gemm", [zeros(n * n), floats(n * n), floats(n * n), value(n)], [n // 4, n // 4], [16, 16]),
        Launch("reduce", [zeros(count // 256), floats(4 * count), zeros(256, kind="local")], [count], [256]),
        Launch("nbody", [zeros(1 << 18), floats(1 << 18), zeros(1024, kind="local")], [1 << 16], [256]),
        Launch("histogram", [zeros(256, "u4"), floats(4 * count), value(4 * count)], [1 << 19], [256]),
        Launch("transpose", [zeros(4 * n * n), floats(4 * n * n), value(2 * n)], [2 * n, 2 * n], [16, 16]),
        Launch("convolve", [zeros(n * n), floats(n * n), floats(25), value(n)], [n, n], [32, 8]),
        Launch("black_scholes", [zeros(2 * count), floats(4 * count)], [count], [256]),
        Launch("hash", [Argument("buffer", noise[:count].view("u4"))], [count // 4], [256]),
        Launch("tone_map", [zeros(4 * count, "u1"), floats(4 * count)], [count], [256]),
        Launch("image_blur", [image, image], [n, n], [16, 16]),
        Launch("image_zoom", [image, image], [n, n], [16, 16]),
    ]


def main() -> None:
    devices = [open_device(name) for name in (sys.argv[1:] or ["NVIDIA", "cuda"])]
    for device in devices:
        device.load(Path(__file__).with_name("kernels.cl"), [])
    print(f"{devices[0].name}, median of {REPEATS} runs\n{'kernel':16}{'OpenCL ms':>10}{'CUDA ms':>10}{'speed':>8}")
    speeds = []
    for launch in launches():
        launch.repeats = REPEATS
        (wanted, before), (got, after) = (device.run(launch) for device in devices)
        slack = {"f": 1e-3, "u": int(wanted[0].itemsize == 1)}[wanted[0].dtype.kind]
        sample = [result[0].ravel()[::7].astype("f8") for result in (got, wanted)]
        agrees = np.allclose(sample[0], sample[1], slack if slack < 1 else 0, slack)
        speeds.append(statistics.median(before) / statistics.median(after))
        print(
            f"{launch.kernel:16}{statistics.median(before):10.3f}{statistics.median(after):10.3f}{speeds[-1]:8.2f}",
            "" if agrees else "OUTPUTS DIFFER",
        )
    print(f"geometric mean {statistics.geometric_mean(speeds):.2f}")


if __name__ == "__main__":
    main()
