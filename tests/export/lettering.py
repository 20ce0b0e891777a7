"""Find text that overlaps other text, or is cut off, in a drawn matplotlib figure."""

from unittest import mock

import numpy as np
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.transforms import Affine2D

TOUCH = 0.6  # in points; a text's box is a little larger than its ink


def written(sheet):
    """Every text that is really drawn."""
    texts, draw = [], Text.draw

    def record(text, renderer):
        if text.get_visible() and text.get_text().strip():
            texts.append(text)
        draw(text, renderer)

    with mock.patch.object(Text, "draw", record):
        sheet.draw_without_rendering()
    return list(dict.fromkeys(texts))


def outline(text):
    """The corners of a text's box, turned as the text is."""
    turn = text.get_rotation()
    if turn % 90 == 0:
        return text.get_window_extent().padded(-TOUCH).corners()[[0, 1, 3, 2]]
    text.set_rotation(0)
    corners = text.get_window_extent().padded(-TOUCH).corners()[[0, 1, 3, 2]]
    text.set_rotation(turn)
    anchor = text.get_transform().transform(text.get_unitless_position())
    return Affine2D().rotate_deg_around(*anchor, turn).transform(corners)


def faults(sheet):
    texts = written(sheet)
    corners = np.array([outline(text) for text in texts])
    low, high = corners.min(axis=1), corners.max(axis=1)
    found = []
    for text, start, end in zip(texts, low, high, strict=True):
        if (start < 0).any() or (end > sheet.bbox.size).any() or "…" in text.get_text():
            found.append(f"{text.get_text()!r} is cut off")
        if text.get_fontsize() < 5 and text.get_text() != "*":
            found.append(f"{text.get_text()!r} is too small")
    is_near = ((low[:, None] < high) & (high[:, None] > low)).all(axis=2)
    for pair in np.argwhere(np.triu(is_near, 1)):
        first, second = (Path([*corners[i], corners[i][0]]) for i in pair)
        if first.intersects_path(second, filled=True):
            found.append(" overlaps ".join(repr(texts[i].get_text()) for i in pair))
    return found
