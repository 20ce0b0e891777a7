"""A class on one server: 30 visitors move sliders while another uploads 10,000 genes.

Usage: python benchmarks/classroom.py [--visitors 30] [--seconds 120] [--visits 200], when idle.

Thirty browsers would take the cores from the server, so only the upload comes from a real one.
A move is answered when all the titles, findings and data that it changes have arrived.
"""

import argparse
import asyncio
import random
import tempfile
import threading
import time
from itertools import count
from pathlib import Path

import numpy as np
import psutil
from repaint import browser
from visitor import Visitor

import dynnetkit as dnk

# Each visitor goes round these positions of one slider, resting 1 to 3 s between moves.
TOURS = {
    "coexpression": ("power", [4, 5, 6, 7]),
    "tipping": ("time", [3, 4, 5, 6]),
    "dynamic": ("time", [2, 12, 22, 32]),
    "subnetworks": ("min_change", [0.2, 0.5, 1.0, 0.0]),
}


async def learn(url, route):
    """Fill the cache, and find what each move of the tour brings."""
    setting, positions = TOURS[route]
    visitor, answers = await Visitor().arrive(url, route), {}
    await visitor.until_shown("finding")
    for rest in (2, 0.7):
        for position in positions:
            visitor.move(setting, position)
            await visitor.until_quiet(rest)
            answers[position] = visitor.texts, visitor.data
    assert all(texts or data for texts, data in answers.values()), f"{route} does not respond"
    await visitor.leave()
    return answers


async def tour(visitor, route, answers, seconds):
    (setting, positions), waits, end = TOURS[route], [], time.perf_counter() + seconds
    for step in count():
        await asyncio.sleep(random.uniform(1, 3))
        if (start := time.perf_counter()) > end:
            break
        position = positions[step % len(positions)]
        texts, data = answers[position]
        visitor.move(setting, position)
        await visitor.until(lambda t=texts, d=data: t <= visitor.texts and d <= visitor.data)
        waits.append(time.perf_counter() - start)
    return waits


def upload(url, file, is_ready, may_start):
    """Seconds from choosing the file to its modules, in a real browser."""
    with browser.new_page() as page:
        page.goto(f"{url}/data")
        browser.expect(page.locator(".finding")).to_contain_text("genes")
        is_ready.set()
        may_start.wait()
        start = time.perf_counter()
        page.locator(".control-table input[type=file]").set_input_files(file)
        browser.expect(page.locator(".finding").first).to_contain_text("10,000 genes")
        page.get_by_role("tab", name="Modules").click()
        browser.wait_for_figure(page, "Tree of 10,000 genes")
        browser.wait_for_figure(page, "Hubs of")
        assert page.problems == []
        return time.perf_counter() - start


async def classroom(url, gigabytes, file, visitors, seconds):
    is_ready, may_start = threading.Event(), threading.Event()
    uploading = asyncio.create_task(asyncio.to_thread(upload, url, file, is_ready, may_start))
    await asyncio.to_thread(is_ready.wait, 120)
    answers = {route: await learn(url, route) for route in TOURS}
    seated, arrivals = [], []
    for route in ([*TOURS] * visitors)[:visitors]:
        start = time.perf_counter()
        seated.append((visitor := await Visitor().arrive(url, route), route))
        await visitor.until_shown("finding")
        arrivals.append(time.perf_counter() - start)
        visitor.move(TOURS[route][0], TOURS[route][1][-1])
    asyncio.get_running_loop().call_later(5, may_start.set)
    work = asyncio.gather(
        uploading, *(tour(v, route, answers[route], seconds) for v, route in seated)
    )
    peak = 0
    while not work.done():
        peak = max(peak, gigabytes())
        await asyncio.sleep(0.1)
    upload_seconds, *waits = work.result()
    for visitor, _ in seated:
        await visitor.leave()
    waits = np.concatenate(waits)
    median, most = np.quantile(waits, [0.5, 0.95])
    print(f"| a page, median | {np.median(arrivals):.2f} s |")
    print(f"| {len(waits):,} moves by {visitors}: median, 95% | {median:.2f} s, {most:.2f} s |")
    print(f"| slowest move | {waits.max():.2f} s |")
    print(f"| answered within 1 s | {np.mean(waits < 1):.1%} |")
    print(f"| 10,000 genes, upload to modules | {upload_seconds:.0f} s |")
    print(f"| peak memory | {peak:.2f} GB |", flush=True)


async def rush(url, visitors):
    async def wait():
        visitor = await Visitor().arrive(url, "coexpression")
        await visitor.until_shown("finding")
        await visitor.leave()

    start = time.perf_counter()
    await asyncio.gather(*(wait() for _ in range(visitors)))
    print(f"| {visitors} pages asked for at once | {time.perf_counter() - start:.0f} s |")


async def passers_by(url, gigabytes, visits):
    for visit, route in enumerate(([*TOURS] * visits)[:visits], start=1):
        visitor = await Visitor().arrive(url, route)
        await visitor.until_shown("finding")
        await visitor.leave()
        if visit % max(visits // 4, 1) == 0:
            await asyncio.sleep(30)  # for the server to drop the sessions
            print(f"| memory after {visit} visits | {gigabytes():.2f} GB |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in (("visitors", 30), ("seconds", 120), ("visits", 200)):
        parser.add_argument(f"--{name}", type=int, default=default)
    options = parser.parse_args()
    random.seed(0)
    with tempfile.TemporaryFile("w+") as log, tempfile.TemporaryDirectory() as folder:
        expr = dnk.simulate.coexpression(genes=10_000, samples=200)
        expr.to_pandas().round(6).to_csv(file := Path(folder, "large.csv"))
        with browser.dynnetkit_server(stdout=log, stderr=log) as url:
            server = psutil.Process().children()[0]

            def gigabytes():
                return server.memory_info().rss / 1e9

            if options.visitors:
                asyncio.run(classroom(url, gigabytes, file, options.visitors, options.seconds))
                asyncio.run(rush(url, options.visitors))
            asyncio.run(passers_by(url, gigabytes, options.visits))
        log.seek(0)
        complaints = log.readlines()[1:]
    print(f"| lines of complaint in the server's log | {len(complaints)} |\n", *complaints[:40])


if __name__ == "__main__":
    main()
