"""Figures of samples: the checks of a study's arrays, and the merge before and after."""

from itertools import cycle

import numpy as np
import polars as pl
from matplotlib.figure import Figure

from crosscohort.record import MergeRecord, StudyRecord
from crosscohort.report.drawing import INK, PALETTE, key, label_components

_MOST_STUDY_KEYS = 18


def array_checks(arrays: pl.DataFrame, record: StudyRecord) -> Figure:
    """Distributions, correlation with the other arrays, missing values and PCA."""
    group_of = dict(zip(record.samples, record.groups, strict=True))
    groups = pl.Series([group_of[name] for name in arrays["sample"]])
    arrays = (
        arrays.with_columns(group=groups).sort("group", maintain_order=True).with_row_index("x")
    )
    looks = _looks(groups.to_list())
    figure = Figure(figsize=(10.5, 2.7))
    spread, related, missing, pca = (
        figure.add_axes((left, 0.2, width, 0.68))
        for left, width in ((0.05, 0.29), (0.40, 0.17), (0.63, 0.13), (0.81, 0.18))
    )
    thick, size = min(5, 150 / arrays.height), 4 if arrays.height < 80 else 2.5
    for group, (colour, marker) in looks.items():
        part = {column.name: column.to_numpy() for column in arrays.filter(group=group)}
        spread.vlines(part["x"], part["q5"], part["q95"], color=colour, linewidth=thick / 5)
        spread.vlines(part["x"], part["q25"], part["q75"], color=colour, linewidth=thick)
        spread.plot(part["x"], part["median"], "_", color="white", markersize=thick)
        related.plot(part["x"], part["correlation"], marker, color=colour, markersize=size)
        missing.plot(part["x"], 100 * part["missing"], marker, color=colour, markersize=size)
        pca.plot(part["pc1"], part["pc2"], marker, color=colour, markersize=size)
    flagged = arrays.filter("flagged").with_columns(percent=100 * pl.col("missing"))
    rings = ((spread, "x", "median"), (related, "x", "correlation"), (missing, "x", "percent"))
    for axes, x, y in (*rings, (pca, "pc1", "pc2")):
        axes.plot(
            *flagged.select(x, y).to_numpy().T, "o", color=INK, fillstyle="none", markersize=9
        )
    spread.set(title="Values (5, 25, 50, 75, 95%)", xticks=[], xlabel="Arrays")
    related.set(title="Median correlation", xticks=[], xlabel="Arrays")
    missing.set(title="Missing (%)", xticks=[], xlabel="Arrays")
    top = max(1.0, 110 * float(arrays["missing"].to_numpy().max()))
    missing.set_ylim(-top / 20, top)
    for axes in (spread, related, missing):
        axes.locator_params(axis="y", nbins=4)
    pca.set_title("Principal components")
    label_components(pca, record.explained)
    keys = [key(name[:24], *look) for name, look in looks.items() if name]
    keys.append(key("flagged", INK, hollow=True))
    figure.legend(
        handles=keys, loc="lower center", ncols=len(keys), handletextpad=0.1, borderaxespad=0
    )
    return figure


def merge_components(record: MergeRecord) -> Figure:
    figure = Figure(figsize=(10.5, 3.9))
    studies, groups, looks = (
        np.array(record.studies),
        np.array(record.groups),
        _looks(record.groups),
    )
    names = list(dict.fromkeys(record.studies))
    colours = [PALETTE[index % len(PALETTE)] for index in range(len(names))]
    panels = (
        (0.03, "Before merging", record.before, record.before_explained),
        (0.42, "After merging", record.after, record.after_explained),
    )
    for left, title, scores, explained in panels:
        axes, points = figure.add_axes((left, 0.08, 0.34, 0.84)), np.array(scores)
        for name, colour in zip(names, colours, strict=True):
            for group, (_, marker) in looks.items():
                x, y = points[(studies == name) & (groups == group)].T
                fill = "none" if marker == "o" else colour
                axes.plot(x, y, marker, color=colour, mfc=fill, ms=4, rasterized=groups.size > 1000)
        axes.set_title(title)
        label_components(axes, explained)
    keys = [key(name[:28], colour, "s") for name, colour in zip(names, colours, strict=True)]
    shapes = [key(name[:28], INK, m, hollow=m == "o") for name, (_, m) in looks.items() if name]
    figure.legend(
        handles=shapes + keys[:_MOST_STUDY_KEYS], loc="center left", bbox_to_anchor=(0.77, 0.5)
    )
    return figure


def _looks(groups: list[str]) -> dict[str, tuple[str, str]]:
    """A colour and a marker for each group. Controls come first, and are blue circles."""
    names = sorted(set(groups), key=lambda name: (name not in ("control", "censored"), name))
    return dict(zip(names, zip(cycle(PALETTE), cycle("o^sDvP"), strict=False), strict=False))
