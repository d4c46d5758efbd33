"""Draws the speed-up over CUB, from the CSV files of `make bench CSV=folder`."""

import argparse
import csv
import math
import re
import sys
from pathlib import Path
from statistics import geometric_mean

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

# The page shows through, so each colour must stand out from both white and black.
INK, FASTER, SLOWER = "#737d87", "#2f81f7", "#e8690b"
ROW_INCHES, DOT_SPREAD = 0.3, 0.5
MEAN_AT, WORST_AT = 1.11, 1.24  # where those columns end, in widths of the plot

# Each row of a panel has a label, the benchmark that measures it, and a pattern for its cases.
PANELS = {
    "Sorts of one array": [
        ("up to 256,000 pairs", "sort_array", "to-(4096|256000)/"),
        ("larger", "sort_array", "(to-4M|larger)/"),
    ],
    "Segmented sorts": [
        ("up to a million pairs", "sort_small", "offsets/"),
        ("mostly 67 million pairs", "sort", "pairs32/"),
    ],
    "Top-k": [("rows of floats", "top_k", "normal/")],
    "Scans": [
        ("up to 2 million items, in a graph", "scan_small", "replayed (whole|keys)/.*/own"),
        ("over 100 million items", "scan", "large/"),
        ("67 million items, by offsets", "scan", "offsets/"),
    ],
}

Groups = dict[str, list[float]]


def read_speed_ups(path: Path, pattern: str) -> list[float]:
    """Those of the matching cases that have a peer. A wrong result has no speed worth showing."""
    ratios = []
    with path.open(newline="") as file:
        for row in csv.DictReader(file, restval=""):
            if row["correct"] != "1":
                raise ValueError(f"the case {row['case']} has no correct result")
            if re.match(pattern, row["case"]) and (peer := float(row["peer_us"])) > 0:
                ratios.append(peer / float(row["upsweep_us"]))
    if not ratios:
        raise ValueError(f"no case like {pattern} has a peer; run without --alone or --filter")
    return ratios


def read_row(folder: Path, benchmark: str, pattern: str) -> list[float]:
    path = folder / f"{benchmark}.csv"
    try:
        return read_speed_ups(path, pattern)
    except KeyError as column:
        sys.exit(f"{path}: there is no column {column}, so this is not a benchmark's CSV")
    except (OSError, ValueError) as error:
        sys.exit(f"{path}: {error}")


def times(ratio: float, digits: int) -> str:
    return f"{ratio:.{digits}f}\N{MULTIPLICATION SIGN}"


def draw_panel(axes: Axes, title: str, groups: Groups) -> None:
    for row, ratios in enumerate(groups.values()):
        heights = [row + DOT_SPREAD * ((i + 0.5) / len(ratios) - 0.5) for i in range(len(ratios))]
        colours = [FASTER if ratio >= 1 else SLOWER for ratio in ratios]
        axes.scatter(ratios, heights, s=11, c=colours, alpha=0.75, linewidths=0)
        mean = geometric_mean(ratios)
        axes.vlines(mean, row - 0.42, row + 0.42, color=INK, linewidth=2.2)
        for place, text in ((MEAN_AT, times(mean, 2)), (WORST_AT, times(min(ratios), 2))):
            axes.text(
                place, row, text, transform=axes.get_yaxis_transform(), ha="right", va="center"
            )
    axes.set_title(title, loc="left", fontsize="medium", fontweight="bold", pad=3)
    axes.set_yticks(range(len(groups)), list(groups))
    axes.set_ylim(len(groups) - 0.5, -0.5)
    axes.axvline(1, color=INK, linewidth=1, zorder=0)


def draw_scale(axes: Axes, panels: dict[str, Groups]) -> None:
    """Doublings, from just below the lesser of 1 and the worst case."""
    ratios = [1, *(ratio for groups in panels.values() for row in groups.values() for ratio in row)]
    low, high = min(ratios) / 1.15, max(ratios) * 1.15
    powers = range(math.ceil(math.log2(low)), math.floor(math.log2(high)) + 1)
    axes.set_xscale("log")
    axes.set_xlim(low, high)
    axes.set_xticks([2.0**p for p in powers], [times(2.0**p, max(-p, 0)) for p in powers])
    axes.minorticks_off()
    axes.tick_params(length=0)
    axes.grid(axis="x", color=INK, alpha=0.25)
    axes.set_frame_on(False)


def draw(panels: dict[str, Groups], machine: str) -> Figure:
    rows = [len(groups) for groups in panels.values()]
    figure = Figure(figsize=(8.6, 1.9 + ROW_INCHES * sum(rows)), layout="constrained")
    grid = figure.add_gridspec(len(panels), height_ratios=rows)
    for index, (title, groups) in enumerate(panels.items()):
        axes = figure.add_subplot(grid[index])
        draw_panel(axes, title, groups)
        draw_scale(axes, panels)
        axes.label_outer()
    top = figure.axes[0]
    for place, text in ((MEAN_AT, "mean"), (WORST_AT, "worst")):
        top.text(place, 1, text, transform=top.transAxes, ha="right", va="bottom")
    figure.suptitle(f"Times as fast as CUB: {machine}", fontweight="bold")
    marks = [
        Line2D([], [], color=FASTER, marker="o", ls="", label="a case where Upsweep is faster"),
        Line2D([], [], color=SLOWER, marker="o", ls="", label="a case where CUB is"),
        Line2D([], [], color=INK, marker="|", ms=12, mew=2.2, ls="", label="geometric mean"),
    ]
    figure.legend(handles=marks, loc="outside lower center", ncols=len(marks), frameon=False)
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="the folder of CSV files")
    parser.add_argument("chart", type=Path, help="the SVG file to write")
    parser.add_argument("--machine", required=True, help="what the benchmark ran on")
    options = parser.parse_args()
    panels = {
        title: {label: read_row(options.results, *cases) for label, *cases in rows}
        for title, rows in PANELS.items()
    }
    matplotlib.rcParams.update({"text.color": INK, "xtick.color": INK, "ytick.color": INK})
    # With a fixed salt and no date, the same figures give the same file.
    matplotlib.rc("svg", hashsalt="upsweep")
    figure = draw(panels, options.machine)
    figure.savefig(options.chart, transparent=True, bbox_inches="tight", metadata={"Date": None})


if __name__ == "__main__":
    main()
