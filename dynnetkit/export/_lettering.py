"""Fit text to a printed size: wrap it, shrink it, turn it or move it. Lengths are in points."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import PathCollection
from matplotlib.font_manager import FontProperties
from matplotlib.text import Text
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Bbox

from dynnetkit.plot._style import INK

SIZES = (7, 6.5, 6, 5.5, 5)  # journals accept nothing under 5 points
_LINE = 1.12  # the height of a line, in font sizes
_WORD = re.compile(r"\S+(?: [=≤≥<>] \S+)*")  # "p = 0.02" stays on one line
_FARTHEST_NAME, _NEEDS_LEADER, _ON_TOP = 22, 5, 1000


@lru_cache(maxsize=4096)
def _unit_width(line: str, weight: str) -> float:
    font = FontProperties(size=100, weight=weight)
    return text_to_path.get_text_width_height_descent(line, font, False)[0] / 100


def width_of(text: str, size: float, weight: str = "normal") -> float:
    """The width of the longest line."""
    return size * max(_unit_width(line, weight) for line in text.split("\n"))


def height_of(text: str, size: float) -> float:
    """The height of all lines."""
    return _LINE * size * (text.count("\n") + 1) if text else 0


def wrapped(text: str, size: float, room: float, weight: str = "normal") -> str:
    """``text`` in lines no wider than ``room``. A word is broken only if it is wider by itself."""
    lines: list[str] = []
    for word in _WORD.findall(" ".join(text.split())):
        if lines and width_of(f"{lines[-1]} {word}", size, weight) <= room:
            lines[-1] += f" {word}"
            continue
        while len(word) > 8 and (wide := width_of(word, size, weight)) > room:
            most = max(int(0.95 * len(word) * room / wide), 4)
            cut = max(word.rfind(mark, most // 2, most) for mark in "_-/=.") + 1 or most
            lines.append(word[:cut])
            word = word[cut:]
        lines.append(word)
    return "\n".join(lines)


def fit_ticks(
    axis: Axis, places: np.ndarray, names: Sequence[str], depth: float, may_turn: bool
) -> bool:
    """Name every tick, as large and as level as there is room for; failing that, as many as fit.

    ``depth`` is how far the names may reach out from the axis. Whether a name had to be left out
    is returned.
    """
    is_x = axis.axis_name == "x"  # type: ignore[attr-defined]
    spots = axis.axes.transData.transform(np.c_[places, places])[:, 0 if is_x else 1]
    step = np.diff(np.sort(spots)).min(initial=np.inf)
    is_numbers = all(name.lstrip("-−").replace(".", "", 1).isdigit() for name in names)
    turns = (0,) if not is_x or (is_numbers and not may_turn) else (0, 45, 90)
    ways = [(size, turn) for size in SIZES[: 1 if is_numbers else None] for turn in turns]
    for size, turn in ways:
        if is_x and turn == 0:  # level names break only between words
            room = max(step - 4, *(width_of(w, size) for n in names for w in n.split() or [""]))
        else:
            room = depth
        texts = [wrapped(name, size, room) for name in names]
        if is_x and turn == 0:
            reach = [width_of(text, size) + 4 for text in texts]
        else:
            reach = [height_of(text, size) * (1.5 if turn == 45 else 1) for text in texts]
        kept = _with_room(spots, reach)
        is_tall = is_x and turn == 0 and len(turns) > 1 and any(t.count("\n") > 1 for t in texts)
        if len(kept) == len(names) and not is_tall:
            break
    look: dict[str, Any] = {"ha": "right", "va": "center", "rotation_mode": "anchor"}
    if turn == 45:
        look["va"] = "top"
    elif is_x and turn == 0:
        look = {"ha": "center", "va": "top", "rotation_mode": "default"}
    shown = [texts[i] for i in kept]
    axis.set_ticks(places[kept], shown, size=size, rotation=turn, linespacing=1.0, **look)
    return len(kept) < len(names) and not is_numbers


def _with_room(spots: np.ndarray, lengths: Sequence[float]) -> list[int]:
    kept: list[int] = []
    for i in np.argsort(spots).tolist():
        if not kept or spots[i] - spots[kept[-1]] >= (lengths[i] + lengths[kept[-1]]) / 2:
            kept.append(i)
    return kept


def fit_cells(axes: Axes, cells: Sequence[Text], whole: Sequence[str]) -> bool:
    """Give a heatmap's cells the most text that all have room for. Whether that has every line."""
    wide, tall = np.abs(np.diff(axes.transData.transform([(0, 0), (1, 1)]), axis=0))[0]
    brief = [text.split("\n")[0] for text in whole]
    bare = [text.replace("(", "").replace(")", "") for text in whole]
    short = [re.sub(r"^(-?)0\.", r"\1.", text) for text in brief]
    stacked = [re.sub(r"^(.*)\*$", r"\1\n*", text.replace(" ", "\n")) for text in short]
    for texts in (whole, bare, brief, short, stacked):
        widest = max((width_of(text, 1) for text in texts), default=1)
        tallest = max((height_of(text, 1) for text in texts), default=1)
        if (size := min(SIZES[0], (wide - 1) / widest, tall / tallest)) >= SIZES[-1]:
            break
    else:
        texts = ["*" if text.endswith("*") else "" for text in brief]
        size = max(min(SIZES[0], wide, tall / 1.3), 1)
    for cell, text in zip(cells, texts, strict=True):
        cell.set(text=text, size=size)
    return texts is whole or texts is bare


def fit_in_place(axes: Axes, labels: Sequence[Text]) -> None:
    """Shrink labels until none touches another, and bring those that stick out back in."""
    frame, to_data = axes.bbox, axes.transData.inverted()
    for size in SIZES:
        for label in labels:
            label.set_fontsize(min(size, float(label.get_fontsize())))
            box = label.get_window_extent()
            shift = np.subtract(frame.min, box.min).clip(min=0)
            shift += np.subtract(frame.max, box.max).clip(max=0)
            place = axes.transData.transform(label.get_position()) + shift
            label.set_position(tuple(to_data.transform(place)))
        boxes = [label.get_window_extent() for label in labels]
        if not any(box.count_overlaps(boxes[:i]) for i, box in enumerate(boxes)):  # type: ignore[arg-type]
            return
    taken: list[Bbox] = []
    for label, box in zip(labels, boxes, strict=True):
        label.set_visible(not box.count_overlaps(taken))  # type: ignore[arg-type]
        taken += [box] if label.get_visible() else []


def place_names(axes: Axes, names: Sequence[Text], size: float, *, partly: bool = False) -> bool:
    """Write ``names`` beside their points, clear of every point and of each other.

    Unless ``partly``, either all are written or none is. Whether they were is returned.
    """
    import textalloc

    dots = [part for part in axes.collections if isinstance(part, PathCollection)]
    centres = np.vstack([np.empty((0, 2)), *(np.asarray(part.get_offsets()) for part in dots)])
    radii = np.concatenate([[], *(np.sqrt(part.get_sizes()) / 2 for part in dots)])
    x, y = np.array([name.get_position() for name in names], float).T
    own = np.array(
        [radii[(centres == spot).all(axis=1)].max(initial=0) for spot in zip(x, y, strict=True)]
    )
    side = axes.bbox.width
    allocate: Any = textalloc.allocate  # its annotations ask for lists of arrays
    *_, written, _ = allocate(
        axes,
        x,
        y,
        [name.get_text() for name in names],
        x_scatter=centres[:, 0],
        y_scatter=centres[:, 1],
        scatter_sizes=radii,
        text_scatter_sizes=own,
        textsize=size,
        textcolor=[name.get_color() for name in names],
        margin=0.6 / side,
        min_distance=1 / side,
        max_distance=_FARTHEST_NAME / side,
        draw_lines=False,
        draw_all=False,
        nbr_candidates=160,
        va="bottom",
        zorder=_ON_TOP,
        bbox={"boxstyle": "round, pad=0.05", "color": "white", "alpha": 0.65, "linewidth": 0},
    )
    if not partly and None in written:
        for text in filter(None, written):
            text.remove()
        return False
    dots_at = axes.transData.transform(centres)
    for text, spot, radius in zip(written, axes.transData.transform(np.c_[x, y]), own, strict=True):
        if text is not None:
            box = text.get_window_extent()
            nearest = spot.clip(box.min, box.max)
            gap = np.hypot(*(nearest - spot)) - radius
            gaps = np.hypot(*(dots_at.clip(box.min, box.max) - dots_at).T) - radii
            # A line says whose name it is, if it stands far off or as near to another point.
            if gap > _NEEDS_LEADER or np.count_nonzero(gaps < gap + 1) > 1:
                path = axes.transData.inverted().transform([spot, nearest]).T
                axes.plot(*path, color=INK, linewidth=0.4, zorder=_ON_TOP - 1)
    return True
