"""Reads and writes tuning-db/templates/*.csv."""

import csv
import re
import tomllib
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
NAMES = ["gemm", "convolution", "stencil", "reduce", "scan", "transpose", "histogram", "nbody", "mersenne"]
SEARCH_COLUMNS = ["api", "kind", "device", "platform", "driver", "size"]

Params = dict[str, str]


@dataclass
class Search:
    """One device's results at one size, the winner first."""

    key: dict[str, str]
    results: list[tuple[Params, float]]

    @property
    def winner(self) -> Params:
        return self.results[0][0]

    def time_ms(self, params: Params) -> float | None:
        return next((time_ms for known, time_ms in self.results if known == params), None)


def text(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def template(name: str) -> Path:
    return ROOT / "templates" / f"{name}.cl.j2"


def reference(name: str) -> Params:
    spec = tomllib.loads(re.split(r"/\* ktune|\*/", template(name).read_text())[1])
    return {param: text(values[0]) for param, values in (spec["params"] | spec["qualifiers"]).items()}


def path(name: str) -> Path:
    return ROOT / "tuning-db" / "templates" / f"{name}.csv"


def read(name: str) -> list[Search]:
    rows, params = csv.DictReader(path(name).read_text().splitlines()), reference(name)
    searches = groupby(rows, lambda row: {column: row[column] for column in SEARCH_COLUMNS})
    return [
        Search(key, [({param: row[param] for param in params}, float(row["time_ms"])) for row in group])
        for key, group in searches
    ]


def write(name: str, searches: list[Search]) -> None:
    with path(name).open("w") as file:
        writer = csv.DictWriter(file, [*SEARCH_COLUMNS, "time_ms", *reference(name)], lineterminator="\n")
        writer.writeheader()
        for search in sorted(searches, key=lambda search: list(search.key.values())):
            writer.writerows(search.key | {"time_ms": f"{time_ms:.4g}"} | params for params, time_ms in search.results)
