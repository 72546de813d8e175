"""Run every timing, one after another, on a machine that is otherwise idle: python benchmarks/everything.py"""

import subprocess
import sys
from pathlib import Path

TIMINGS = ("population_speed", "own_models", "sites_speed", "years_speed", "distances_speed", "spatial_speed")
TIMINGS += ("captures_speed", "groups", "reading", "features")

if __name__ == "__main__":
    for name in TIMINGS:
        print(f"\n## {name}", flush=True)
        subprocess.run([sys.executable, Path(__file__).with_name(f"{name}.py")], check=True)
