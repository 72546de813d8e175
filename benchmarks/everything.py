"""Run every timing, one after another, on a machine that is otherwise idle: python benchmarks/everything.py [FOLDER]

The folder holds the real surveys that are named below. Without it, simulated ones stand in for them.
"""

import subprocess
import sys
from pathlib import Path

TIMINGS = ("population_speed", "own_models", "sites_speed", "years_speed", "distances_speed", "spatial_speed")
TIMINGS += ("captures_speed", "groups", "reading", "features")
SURVEYS = {
    "years_speed": ("woodpecker.csv", "willow_tit.csv"),
    "spatial_speed": ("stoat_captures.csv", "stoat_traps.csv"),
}

if __name__ == "__main__":
    for name in TIMINGS:
        print(f"\n## {name}", flush=True)
        files = [Path(folder, file) for folder in sys.argv[1:2] for file in SURVEYS.get(name, ())]
        subprocess.run([sys.executable, Path(__file__).with_name(f"{name}.py"), *files], check=True)
