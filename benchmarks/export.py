"""Time the export of large tables, beside pandas: python benchmarks/export.py"""

import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import dynnetkit as dnk


def main() -> None:
    random = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        for ending, rows in (("xlsx", 10_000), ("csv", 100_000)):
            frame = pd.DataFrame(random.normal(size=(rows, 100))).rename_axis("gene")
            path = Path(folder) / f"table.{ending}"
            writers = {
                "dynnetkit": partial(dnk.export.table, frame),
                "pandas": frame.to_csv if ending == "csv" else frame.to_excel,
            }
            for name, write in writers.items():
                start = time.process_time()
                write(path)
                print(
                    f"{frame.size:,} cells as {ending}, {name}: {time.process_time() - start:.1f} s"
                )


if __name__ == "__main__":
    main()
