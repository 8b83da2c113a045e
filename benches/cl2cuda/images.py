#!/usr/bin/env python3
"""Reads and writes images of each format with each sampler, on NVIDIA's OpenCL and translated on CUDA, and compares."""

import itertools
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from devices import open_device
from launches import ADDRESSING, DATA_TYPES, ORDERS, Argument, Launch

BOTH = (False, True)
SOURCE = """
#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable
#define KERNELS(name, image, suffix, lane, lanes) \\
    kernel void read_##name(global float4 *out, read_only image in, sampler_t sampler, global const float4 *at, int whole) { \\
        float4 place = at[get_global_id(0)]; \\
        out[get_global_id(0)] = convert_float4(whole ? read_image##suffix(in, sampler, convert_int4_rtn(place).lanes) \\
                                                     : read_image##suffix(in, sampler, place.lanes)); \\
    } \\
    kernel void write_##name(write_only image out, global const float4 *colours) { \\
        int i = get_global_id(0); \\
        write_image##suffix(out, (int4)(i % 8, i / 8 % 4, i / 32, 0).lanes, convert_##lane(colours[i])); \\
    }
KERNELS(f1, image1d_t, f, float4, x) KERNELS(f2, image2d_t, f, float4, xy) KERNELS(f3, image3d_t, f, float4, xyzw)
KERNELS(i2, image2d_t, i, int4, xy) KERNELS(u2, image2d_t, ui, uint4, xy)
KERNELS(f3_array, image2d_array_t, f, float4, xyzw)

// NVIDIA's OpenCL has no read_write images, so there this reads a read_only one.
#ifndef __KPORT__
#define BOTH read_only
#else
#define BOTH read_write
#endif
#define LOAD(name, image, suffix, lanes) kernel void load_##name(global float4 *out, image in) { \\
        int i = get_global_id(0); \\
        out[i] = convert_float4(read_image##suffix(in, (int4)(i % 8, i / 8 % 4, i / 32, 0).lanes)); \\
    }
LOAD(f1, BOTH image1d_t, f, x) LOAD(f2, BOTH image2d_t, f, xy) LOAD(f3, BOTH image3d_t, f, xyzw)
LOAD(i2, BOTH image2d_t, i, xy) LOAD(u2, BOTH image2d_t, ui, xy) LOAD(f1_buffer, image1d_buffer_t, f, x)
LOAD(f3_array, BOTH image2d_array_t, f, xyzw)
kernel void write_f1_buffer(write_only image1d_buffer_t out, global const float4 *colours) {
    write_imagef(out, (int)get_global_id(0), colours[get_global_id(0)]);
}
"""


def launches() -> Iterator[tuple[str, Launch]]:
    random = np.random.default_rng(1)
    formats = [(2, order, data_type) for order in ("R", "RG", "RGBA") for data_type in DATA_TYPES]
    formats += [
        (2, "BGRA", "UNORM_INT8"),
        (2, "A", "FLOAT"),
        (2, "RA", "FLOAT"),
        (1, "RGBA", "FLOAT"),
        (3, "RGBA", "FLOAT"),
        (3, "R", "UNORM_INT8"),
    ]
    layouts = [
        (1, "RGBA", "FLOAT", "buffer"),
        (1, "R", "HALF_FLOAT", "buffer"),
        (3, "RG", "UNORM_INT16", "array"),
    ]
    for axes, order, data_type, layout in [(*plain, "plain") for plain in formats] + layouts:
        dtype, shape = np.dtype(DATA_TYPES[data_type][1]), (2, 4, 8)[3 - axes :]
        lane = dtype.kind if "SIGNED" in data_type else "f"
        texels = random.random((*shape, ORDERS[order][1])) * (1 if dtype.kind == "f" else 250) - (
            125 if dtype.kind == "i" else 0
        )
        image, label = (
            Argument("image", texels.astype(dtype), order, data_type, layout),
            f"{axes}D {layout} {order} {data_type}",
        )
        name, count = f"{lane}{axes}_{layout}".removesuffix("_plain"), int(np.prod(shape))
        colours = (random.random((64, 4)) * 2.4 - 1.2) * (1 if lane == "f" else 300 if dtype.itemsize == 1 else 70000)
        colours = (abs(colours) if lane == "u" else colours).astype("f4")
        yield f"write {label}", Launch(f"write_{name}", [image, Argument("buffer", colours)], [count])
        yield f"load {label}", Launch(f"load_{name}", [Argument("buffer", np.zeros(256, "f4")), image], [count])
        if layout == "buffer":
            continue
        for addressing, normalised, linear, whole in itertools.product(ADDRESSING[1:], BOTH, BOTH, BOTH):
            if whole and (normalised or linear) or linear and lane != "f" or "REPEAT" in addressing and not normalised:
                continue
            # The hardware filters with eight bits of the fraction, so the points need no more.
            points = (random.integers(-256, 512, (64, 4)) * 2 + 1) / 512 * (1 if normalised else np.array([8, 4, 2, 1]))
            arguments = [
                Argument("buffer", np.zeros(256, "f4")),
                image,
                Argument("sampler", sampler=(normalised, addressing, linear)),
            ]
            arguments += [Argument("buffer", points.astype("f4")), Argument("value", np.array([whole], "i4"))]
            yield f"read {label} {addressing} {normalised=} {linear=} {whole=}", Launch(f"read_{name}", arguments, [64])


def main() -> None:
    devices = [open_device(name) for name in (sys.argv[1:] or ["NVIDIA", "cuda"])]
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "images.cl").write_text(SOURCE)
        for device in devices:
            device.load(Path(scratch, "images.cl"), [])
    agreed = total = 0
    for label, launch in launches():
        try:
            wanted = devices[0].run(launch)[0][0].astype("f8")
        except devices[0].cl.Error as refusal:
            print(f"{label}: skipped, since {refusal}")
            continue
        error = np.abs(devices[1].run(launch)[0][0].astype("f8") - wanted).max()
        # A write may round either way to a normalised integer or a half.
        allowed = (
            0.01
            if "linear=True" in label
            else 1
            if label.startswith("write") and "NORM" in label
            else 1e-3
            if "HALF" in label
            else 1e-6
        )
        agreed, total = agreed + (error <= allowed), total + 1
        if not error <= allowed:
            print(f"{label}: differs by {error}")
    print(f"{agreed} of {total} agree")
    sys.exit(int(agreed != total))


if __name__ == "__main__":
    main()
