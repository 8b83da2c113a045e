#!/usr/bin/env python3
"""Draws docs/templates.svg from tuning-db/. Needs matplotlib."""

import matplotlib.pyplot as plt
import measured
from measured import Search

LABELS = {"CUDA": "CUDA", "NVIDIA CUDA": "OpenCL", "Intel(R) OpenCL": "Intel's driver", "Portable Computing Language": "PoCL"}
BARS = {"reference configuration": "#b8b8b8", "another device's winner": "#e69f00", "own winner": "#0072b2"}


def title(search: Search) -> str:
    device, platform = search.key["device"].split("-")[-1], search.key["platform"]
    return f"{device}, {LABELS.get(platform, platform)}"


def bars(name: str, own: Search) -> list[tuple[float | None, str]]:
    """Times and remarks, in the order of BARS.

    The other device is of the other kind. If none of its winners ran here, its best variant that did stands in.
    """
    others = (other for other in measured.read(name) if other.key["kind"] != own.key["kind"])
    ranked = (pair for other in others for pair in enumerate(other.results, 1))
    ran_here = ((rank, time_ms) for rank, (params, _) in ranked if (time_ms := own.time_ms(params)))
    rank, borrowed = min(ran_here, default=(1, None))
    remark = f" (its no. {rank})" if rank > 1 else ""
    return [(own.time_ms(measured.reference(name)), ""), (borrowed, remark), (own.results[0][1], "")]


def main() -> None:
    searches = {name: {title(search): search for search in measured.read(name)} for name in measured.NAMES}
    devices = sorted(set.intersection(*map(set, searches.values())), reverse=True)
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "ktune", "font.size": 9})
    figure, panels = plt.subplots(1, len(devices), figsize=(11, 6), sharey=True, layout="constrained")
    for panel, device in zip(panels, devices, strict=True):
        for row, name in enumerate(measured.NAMES):
            own = searches[name][device]
            for offset, (label, colour) in enumerate(BARS.items()):
                time_ms, remark = bars(name, own)[offset]
                y, speed = row + (offset - 1) * 0.28, own.results[0][1] / time_ms if time_ms else 0
                panel.barh(y, speed, 0.26, color=colour, label=label if row == 0 else None)
                panel.text(speed + 0.02, y, f"{time_ms:g} ms{remark}" if time_ms else "not run", va="center", size=7)
        panel.set(title=device, xlim=(0, 1.6), xticks=[0, 0.5, 1], xlabel="speed, relative to own winner")
        panel.spines[["top", "right"]].set_visible(False)
    panels[0].set_yticks(range(len(measured.NAMES)), measured.NAMES)
    panels[0].invert_yaxis()
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=3, frameon=False)
    figure.savefig(measured.ROOT / "docs" / "templates.svg", metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
