"""Rerun every benchmark, one after another.

Usage: DYNNETKIT_DATA=... python benchmarks [WORD ...], on an idle machine. With words, only the
scripts whose names hold one of them are run.
"""

import subprocess
import sys
import time
from pathlib import Path

COMMANDS = """
modules.py
coexpression_explorer.py
frames.py
coexpression_study.py
preservation.py --r 200
whole_transcriptome.py 6000
whole_transcriptome.py 20000
whole_transcriptome.py 20000 --exact
whole_transcriptome.py 50000
reading.py
export.py
study_design.py
cells.py
tipping.py
tipping_calibration.py
tipping_power.py
tipping_studies.py
dynamic_accuracy.py
dynamic_support.py
dynamic_speed.py
dynamic_explorer.py none 12
dynamic_explorer.py global 40
rewiring.py
response.py path
response.py null
subnetworks.py
subnetworks_accuracy.py
subnetworks_explorer.py
classroom.py
scaling.py
controls.py
""".strip().splitlines()


def succeeds(command):
    script, *arguments = command.split()
    print(f"\n## {command}\n", flush=True)
    start = time.perf_counter()
    run = subprocess.run([sys.executable, Path(__file__).with_name(script), *arguments])
    print(f"\n({time.perf_counter() - start:.0f} s)", flush=True)
    return run.returncode == 0


if __name__ == "__main__":
    words = sys.argv[1:] or [""]
    chosen = [command for command in COMMANDS if any(word in command for word in words)]
    if not chosen:
        sys.exit(f"No benchmark is named {' or '.join(words)}.")
    if failed := [command for command in chosen if not succeeds(command)]:
        sys.exit(f"Failed: {', '.join(failed)}")
