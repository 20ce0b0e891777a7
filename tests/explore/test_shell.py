import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import holoviews as hv
import numpy as np
import param
import pytest
import xarray as xr

import dynnetkit as dnk
from dynnetkit.core.work import check_cancelled
from dynnetkit.explore._engine.cache import ABSENT, Cache
from dynnetkit.explore._engine.explorer import Explorer
from dynnetkit.explore._engine.frames import Canvas, Renderer
from dynnetkit.explore._engine.stages import Stage
from dynnetkit.explore._engine.tabs import Tab
from dynnetkit.explore._engine.views import TextView
from dynnetkit.explore._widgets.controls import Menu
from dynnetkit.explore._widgets.text import markup
from dynnetkit.plot._style import styled


class Squares(Explorer):
    """1 never ends unless it is cancelled, and a negative number is bad input."""

    number = param.Integer(0)

    def __init__(self):
        super().__init__()
        self.computed, self.stuck = [], threading.Event()
        stage = Stage("square", self.square, "number")
        self.view = TextView("", self.describe, stage)
        self.arrange(result=stage, controls=[], header=[], tabs=[Tab("", [[self.view]])])

    def square(self, number):
        while number == 1:
            self.stuck.set()
            check_cancelled()
        if number < 0:
            raise dnk.InputError("<b>negative</b>")
        self.computed.append(number)
        return xr.Dataset({"y": number**2})

    def describe(self, result):
        if result.y == 49:
            raise KeyError("a fault in a view")
        return markup("note", f"is {result.y.item()}")

    def ahead(self, settings):
        return [{"number": 4}] if settings["number"] == 3 else []


async def until(condition):
    async with asyncio.timeout(30):
        while not condition():
            await asyncio.sleep(0.01)


def test_the_newest_setting_cancels_the_older_and_the_next_is_guessed():
    async def use(explorer):
        explorer.main()
        await until(lambda: "is 0" in explorer.view.pane.object)
        explorer.number = 1
        await until(explorer.stuck.is_set)
        assert explorer.view.pane.styles["opacity"] != "1"
        explorer.number = 3
        await until(lambda: explorer.computed == [0, 3, 4])
        assert "is 9" in explorer.view.pane.object
        assert explorer.view.pane.styles["opacity"] == "1"

    explorer = Squares()
    with ThreadPoolExecutor() as thread:
        thread.submit(asyncio.run, use(explorer)).result()
    assert explorer.result.y == 9


def test_an_error_is_shown_as_text_and_no_older_result_is_given():
    explorer = Squares()
    explorer.main()
    explorer.number = -1
    assert "&lt;b&gt;negative" in explorer.status.pane.object
    with pytest.raises(dnk.InputError, match="negative"):
        _ = explorer.result


def test_a_view_that_fails_is_faded_and_says_so_until_it_works_again():
    explorer = Squares()
    explorer.main()
    explorer.number = 7
    assert explorer.view.pane.styles["opacity"] != "1"
    assert "KeyError" in explorer.status.pane.object
    explorer.number = 0
    assert explorer.view.pane.styles["opacity"] == "1"
    assert "error" not in explorer.status.pane.object


def test_a_menu_ignores_a_click_on_an_option_that_is_gone():
    explorer = Squares()
    menu = Menu(explorer.param["number"])
    widget = menu.__panel__()[0]
    assert hasattr(type(widget), "_debounce")  # which controls.prompt sets
    menu.offer({"two": 2, "three": 3})
    for label, number in (("three", 3), ("five", 3)):
        widget._process_events({"value": label})
        assert explorer.number == number


def test_the_cache_drops_the_least_recently_used():
    cache = Cache(max_bytes=2_000_000)
    for key in "abac":
        cache.compute(key, lambda: np.zeros(100_000))
    assert [cache.get(key) is ABSENT for key in "abc"] == [False, True, False]


def test_a_canvas_follows_frames_in_any_order():
    renderer = Renderer()
    frames = [renderer.draw(styled(hv.Curve(([0, 1], [0, top])), f"To {top}")) for top in (1, 50)]
    canvas = Canvas(frames[1])
    for frame, top in ((frames[0], 1), (frames[1], 50)):
        canvas.show(frame)
        assert canvas.figure.title.text == f"To {top}"
        assert canvas.figure.renderers[0].data_source.data["y"][1] == top
        assert top <= canvas.figure.y_range.end < 1.5 * top
