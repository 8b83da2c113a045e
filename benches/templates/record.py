#!/usr/bin/env python3
"""Writes the templates' results from tuning databases into tuning-db/: record.py DATABASE...

Of two searches of one device and size, the later database's is kept.
"""

import json
import sqlite3
import sys
from collections.abc import Iterator

import measured
from measured import Params, Search

LEADERS = 12
SAMPLE = 20

WINNERS = """SELECT problem, device, trial, api, kind, name, platform, driver, size FROM winners
    JOIN devices ON devices.id = device JOIN problems ON problems.id = problem WHERE file = ?"""
TRIALS = """SELECT params, time_ms FROM trials WHERE problem = ? AND device = ? AND status = 'ok'
    ORDER BY key != ?, time_ms"""


def searches(database: sqlite3.Connection, name: str) -> Iterator[Search]:
    for problem, device, trial, *key, size in database.execute(WINNERS, [measured.template(name).name]):
        size_text = " ".join(f"{size_name}={value}" for size_name, value in json.loads(size).items())
        results = [
            ({param: measured.text(value) for param, value in json.loads(params).items()}, time_ms)
            for params, time_ms in database.execute(TRIALS, [problem, device, trial])
        ]
        yield Search(dict(zip(measured.SEARCH_COLUMNS, [*key, size_text], strict=True)), results)


def thinned(search: Search, notable: list[Params]) -> Search:
    """Keeps the leaders, an even sample of the rest for the model to learn from, and what the chart shows."""
    stride = len(search.results) // SAMPLE + 1
    results = enumerate(search.results)
    kept = [result for rank, result in results if rank < LEADERS or rank % stride == 0 or result[0] in notable]
    return Search(search.key, kept)


def main() -> None:
    databases = [sqlite3.connect(f"file:{path}?mode=ro", uri=True) for path in sys.argv[1:]]
    for name in measured.NAMES:
        latest = {str(search.key): search for database in databases for search in searches(database, name)}
        fresh = list(latest.values())
        old = [search for search in measured.read(name) if all(search.key != other.key for other in fresh)]
        notable = [measured.reference(name), *(params for search in old + fresh for params, _ in search.results[:LEADERS])]
        measured.write(name, old + [thinned(search, notable) for search in fresh])


if __name__ == "__main__":
    main()
