#!/usr/bin/env python3
"""Times a database's OpenCL winners beside CLBlast, cuBLAS and a plain copy, and checks them with NumPy.

Needs pyopencl and Debian's libclblast1; for cuBLAS, CuPy. All contestants take turns, and each is timed by
the host's clock over a batch of launches.
"""

import argparse
import ctypes
import json
import subprocess
import time
from collections.abc import Callable
from statistics import median
from typing import Any

import numpy as np
import pyopencl as cl

ROUNDS = 9
BATCH_SECONDS = 0.03
SCALARS = {"int": np.int32, "uint": np.uint32, "float": np.float32}
COPY = "kernel void copy(global float4 *to, global const float4 *from) { to[get_global_id(0)] = from[get_global_id(0)]; }"

# How to launch, and how to wait.
Contestant = tuple[Callable[[], object], Callable[[], object]]


def race(contestants: dict[str, Contestant]) -> dict[str, float]:
    """Each one's median time in milliseconds."""

    def seconds(contestant: Contestant, count: int) -> float:
        (launch, wait), start = contestant, time.perf_counter()
        for _ in range(count):
            launch()
        wait()
        return (time.perf_counter() - start) / count

    # The first launch compiles.
    counts = {name: int(BATCH_SECONDS / min(seconds(c, 1), seconds(c, 1))) + 1 for name, c in contestants.items()}
    rounds = [{name: seconds(c, counts[name]) for name, c in contestants.items()} for _ in range(ROUNDS)]
    return {name: 1000 * median(times[name] for times in rounds) for name in contestants}


class Winner:
    """A winner's kernels, with random inputs."""

    def __init__(self, record: dict[str, Any], queue: Any) -> None:
        self.queue, self.size = queue, record["size"]
        self.inputs: dict[str, Any] = {}
        self.buffers: dict[str, Any] = {}
        program = cl.Program(queue.context, record["source"]).build(record["options"])
        self.steps = [(cl.Kernel(program, step["entry"]), step) for step in record["launches"]]
        self.values = [[self.value(argument) for argument in step["arguments"]] for _, step in self.steps]
        for (kernel, _), values in zip(self.steps, self.values, strict=True):
            kernel.set_args(*values)

    def value(self, argument: dict[str, Any]) -> Any:
        if argument["kind"] == "local":
            return cl.LocalMemory(argument["bytes"])
        if argument["kind"] == "scalar":
            scope = self.size | {"cdiv": lambda a, b: -(-a // b)}
            return SCALARS[argument["type_name"]](eval(argument["expression"], scope))
        name, count, random = argument["buffer"], argument["bytes"] // 4, np.random.default_rng(len(self.buffers))
        if name not in self.buffers:
            self.buffers[name] = cl.Buffer(self.queue.context, cl.mem_flags.READ_WRITE, argument["bytes"])
            if not argument["is_output"]:
                is_real = argument["type_name"] == "float"
                self.inputs[name] = random.random(count, "f4") if is_real else random.integers(0, 99, count, "u4")
                cl.enqueue_copy(self.queue, self.buffers[name], self.inputs[name])
        return self.buffers[name]

    def launch(self) -> None:
        for kernel, step in self.steps:
            cl.enqueue_nd_range_kernel(self.queue, kernel, step["global"], step["local"])

    def output(self, name: str, dtype: str = "f4") -> Any:
        self.launch()
        result = np.empty(self.buffers[name].size // 4, dtype)
        cl.enqueue_copy(self.queue, result, self.buffers[name])
        return result


def clblast(winner: Winner) -> Contestant:
    size, pointer, real = ctypes.c_size_t, ctypes.c_void_p, ctypes.c_float
    sgemm, queue = ctypes.CDLL("libclblast.so.1").CLBlastSgemm, pointer(winner.queue.int_ptr)
    m, n, k = (size(winner.size[name]) for name in "mnk")
    a, b, c = (pointer(winner.buffers[name].int_ptr) for name in "abc")
    row_major, untransposed, start = 101, 111, size(0)

    def launch() -> None:
        matrices = (real(1), a, start, k, b, start, n, real(0), c, start, n)
        if status := sgemm(row_major, untransposed, untransposed, m, n, k, *matrices, ctypes.byref(queue), None):
            raise RuntimeError(f"CLBlast failed with {status}")

    return launch, winner.queue.finish


def gemm(winner: Winner) -> str:
    m, n, k = (winner.size[name] for name in "mnk")
    a, b = winner.inputs["a"].reshape(m, k), winner.inputs["b"].reshape(k, n)
    np.testing.assert_allclose(winner.output("c").reshape(m, n), a @ b, rtol=1e-4)
    contestants = {"ktune": (winner.launch, winner.queue.finish), "CLBlast": clblast(winner)}
    if "NVIDIA" in winner.queue.device.name:
        import cupy

        a, b, c = cupy.array(a), cupy.array(b), cupy.empty((m, n), "f4")
        contestants["cuBLAS"] = (lambda: cupy.dot(a, b, out=c), cupy.cuda.Device().synchronize)
    times = race(contestants)
    ours = times.pop("ktune")
    peers = "".join(f"; {name} {time_ms:.3f} ms, ratio {time_ms / ours:.2f}" for name, time_ms in times.items())
    return f"{ours:.3f} ms, {2 * m * n * k / ours / 1e6:.0f} GFLOP/s{peers}"


def check_stencil(winner: Winner) -> None:
    """Checks the first planes, since NumPy would take long over all."""
    shape, weights = [winner.size[name] for name in "kmn"], winner.inputs["weights"]
    radius, planes = len(weights) - 1, 8
    padded = np.pad(winner.inputs["in"].reshape(shape)[: planes + radius], radius)
    shifts = [(distance, axis) for distance in range(-radius, radius + 1) if distance for axis in range(3)]
    total = weights[0] * padded + sum(weights[abs(distance)] * np.roll(padded, distance, axis) for distance, axis in shifts)
    expected = total[radius:-radius, radius:-radius, radius:-radius][:planes]
    np.testing.assert_allclose(winner.output("out").reshape(shape)[:planes], expected, rtol=1e-4)


def streaming(kernel: str, winner: Winner) -> str:
    data, queue = winner.inputs["in"], winner.queue
    if kernel == "reduce":
        np.testing.assert_allclose(winner.output("out")[0], data.sum(dtype="f8"), rtol=1e-5)
    elif kernel == "scan":
        assert np.array_equal(winner.output("out", "u4"), data.cumsum(dtype="u4"))
    elif kernel == "transpose":
        assert np.array_equal(winner.output("out").reshape(winner.size["n"], -1).T.ravel(), data)
    else:
        check_stencil(winner)
    source, target = winner.buffers["in"], cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, data.nbytes)
    copy = cl.Kernel(cl.Program(queue.context, COPY).build(), "copy")
    copy.set_args(target, source)
    launches = {
        "ktune": winner.launch,
        "kernel": lambda: cl.enqueue_nd_range_kernel(queue, copy, [data.size // 1024 * 256], [256]),
        "driver": lambda: cl.enqueue_copy(queue, target, source),
    }
    times = race({name: (launch, queue.finish) for name, launch in launches.items()})
    ours = (1 if kernel == "reduce" else 2) * data.nbytes / times["ktune"] / 1e6
    best_copy = 2 * data.nbytes / min(times["kernel"], times["driver"]) / 1e6
    return f"{times['ktune']:.3f} ms, {ours:.0f} GB/s; copy {best_copy:.0f} GB/s, ratio {ours / best_copy:.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ktune", default="ktune")
    parser.add_argument("--db", default="ktune.db")
    args = parser.parse_args()
    devices = {(p.name.strip(), d.name.strip()): d for p in cl.get_platforms() for d in p.get_devices()}
    for record in json.loads(subprocess.check_output([args.ktune, "best", "--db", args.db, "--json"]))["winners"]:
        kernel, key = record["kernel"], (record["device"]["platform"], record["device"]["name"])
        if key in devices and kernel in ("gemm", "reduce", "transpose", "scan", "stencil"):
            context = cl.Context([devices[key]])
            winner = Winner(record, cl.CommandQueue(context))
            result = gemm(winner) if kernel == "gemm" else streaming(kernel, winner)
            print(f"{kernel} {record['size']} on {key[1]} ({key[0]}): {result}", flush=True)


if __name__ == "__main__":
    main()
