"""CPU time to put a figure on a page, as a frame or through a DynamicMap.

python benchmarks/frames.py
"""

import time
from functools import partial

import holoviews as hv
import panel as pn
from bokeh.document import Document
from holoviews.core.data import disable_pipeline

import dynnetkit as dnk
from dynnetkit.explore._engine.frames import Canvas, Renderer


def milliseconds(function, values):
    start = time.process_time()
    with disable_pipeline():
        results = [function(value) for value in values]
    return 1000 * (time.process_time() - start) / len(values), results


def as_frame(frame):
    Document().add_root((canvas := Canvas(frame)).figure)
    return canvas


def as_dynamic_map(figure):
    pipe, page = hv.streams.Pipe(data=figure), Document()
    pane = pn.pane.HoloViews(hv.DynamicMap(lambda data: data, streams=[pipe]))
    page.add_root(pane.get_root(page))
    return pipe, pane, page


def main():
    scan = dnk.coexpression.soft_threshold(dnk.simulate.coexpression(genes=600), range(1, 21))
    make = partial(dnk.plot.scale_free_fit, scan)
    figures = [make(power=power) for power in range(1, 21)]
    drawing, frames = milliseconds(Renderer().draw, figures)
    first, canvases = milliseconds(as_frame, frames[:5])
    update = milliseconds(canvases[0].show, frames)[0]
    print(f"Frames: {drawing:.0f} ms once; each page {first:.0f} ms, each update {update:.1f} ms")
    first, maps = milliseconds(as_dynamic_map, figures[:5])
    update = milliseconds(maps[0][0].send, figures)[0]
    print(f"DynamicMap: each page {first:.0f} ms, each update {update:.1f} ms")


if __name__ == "__main__":
    main()
