"""Reads the tests of piglit's cl-program-tester, and judges their results."""

import itertools
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from launches import DATA_TYPES, Argument, Launch

LANES = {"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4", "long": "i8", "ulong": "u8",
         "half": "f2", "float": "f4", "double": "f8"}  # fmt: skip


@dataclass
class Expected:
    values: Any
    compared: Any  # false for the fourth lane of three
    tolerance: float
    in_ulp: bool

    def first_difference(self, result: Any) -> str | None:
        got, wanted = result.ravel().view(self.values.dtype), self.values
        if wanted.dtype.kind == "f":
            allowed = self.tolerance * (np.spacing(np.abs(wanted)).astype("f8") if self.in_ulp else 1)
            same = (got == wanted) | (np.isnan(got) & np.isnan(wanted)) | (np.abs(got.astype("f8") - wanted) <= allowed)
        else:
            same = np.abs(got.astype(object) - wanted.astype(object)) <= self.tolerance
        wrong = np.flatnonzero(~same & self.compared)
        return f"[{wrong[0]}] is {got[wrong[0]]!r}, not {wanted[wrong[0]]!r}" if wrong.size else None


def sections(path: Path) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """The file's configuration, and each test with that as its defaults."""
    text = path.read_text(errors="replace")
    header = re.search(r"/\*!(.*?)!\*/", text, re.DOTALL)
    text = header[1] if header else text if path.suffix == ".program_test" else ""
    config: dict[str, Any] = {}
    tests, current = [], config
    for line in re.sub(r"\\[ \t]*\n", " ", re.sub(r"#.*", "", text)).splitlines():
        key, _, value = (part.strip() for part in line.partition(":"))
        if key == "[test]":
            current = {**config, "arguments": []}
            tests.append(current)
        elif key in ("arg_in", "arg_out"):
            current["arguments"].append((key, value.split()))
        elif value:
            current[key] = value
    return config, [test for test in tests if test.get("expect_test_fail") != "true"]


def number(word: str, dtype: Any) -> Any:
    if dtype.kind == "f":
        return float.fromhex(word) if "0x" in word.lower() else float(word)
    return int(word, 8 if re.fullmatch(r"-?0\d+", word) else 0) % 2 ** (8 * dtype.itemsize)


def values(spelled: str, words: list[str], count: int | None = None) -> tuple[Any, Any]:
    """The elements of `type[count]`, with three lanes padded to four, and which of them are no padding."""
    match = re.fullmatch(r"([a-z]+)(\d*)(?:\[(\d+)\])?", spelled)
    assert match, spelled
    dtype, width, count = np.dtype(LANES[match[1]]), int(match[2] or 1), count or int(match[3] or 1)
    words = ["0"] if words[0].lower() in ("null", "random") else [word for word in words if word.lower() != "repeat"]
    stored = dtype if dtype.kind == "f" else np.dtype(f"u{dtype.itemsize}")
    given = np.resize(np.array([number(word, dtype) for word in words], stored), (count, width)).view(dtype)
    padding = ((0, 0), (0, width == 3))
    return np.pad(given, padding).ravel(), np.pad(np.ones(given.shape, bool), padding).ravel()


def launch_of(test: dict[str, Any]) -> tuple[Launch, dict[int, Expected]]:
    """The launch, and what is expected of its buffers and images, which are numbered apart from the other arguments."""
    arguments: dict[int, Argument] = {}
    expected = {}
    for direction, (index, kind, *words) in sorted(test["arguments"], key=lambda entry: entry[0]):
        tail = words[words.index("tolerance") :] if "tolerance" in words else []
        words = words[: len(words) - len(tail)]
        settings = dict(itertools.pairwise(words))
        if kind == "sampler":
            sampler = (
                settings["normalized_coords"] == "1",
                settings["addressing_mode"],
                settings["filter_mode"] == "LINEAR",
            )
            arguments[int(index)] = Argument(kind, sampler=sampler)
            continue
        if kind == "image":
            shape = (int(settings["image_height"]), int(settings["image_width"]))
            data, compared = values(words[0], words[1 : words.index("image_type")], shape[0] * shape[1])
            data_type = settings["image_channel_data_type"]
            argument = Argument(
                kind,
                data.view(DATA_TYPES[data_type][1]).reshape(*shape, -1),
                settings["image_channel_order"],
                data_type,
            )
        else:
            data, compared = values(words[0], words[1:]) if kind == "buffer" else values(kind, words)
            argument = Argument("value" if kind != "buffer" else "local" if words[1].lower() == "null" else kind, data)
        if direction == "arg_out":
            expected[int(index)] = Expected(
                data,
                compared,
                float.fromhex(tail[1]) if tail and "0x" in tail[1] else float(tail[1]) if tail else 0,
                "ulp" in tail,
            )
            # A kernel that writes nothing must not pass.
            argument.data = np.full_like(argument.data.view("u1"), 0xA5).view(argument.data.dtype)
        arguments.setdefault(int(index), argument)
    axes = int(test.get("dimensions", 1))

    def sizes(key: str, default: str) -> list[int]:
        return [int(word) for word in test.get(key, default).split()[:axes] if word != "NULL"]

    ordered = [arguments[index] for index in sorted(arguments)]
    outputs = [index for index in sorted(arguments) if arguments[index].kind in ("buffer", "image")]
    launch = Launch(
        test["kernel_name"],
        ordered,
        sizes("global_size", "1"),
        sizes("local_size", "") or None,
        sizes("global_offset", ""),
    )
    return launch, {outputs.index(index): wanted for index, wanted in expected.items()}
