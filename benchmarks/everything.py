"""Run every timing, one after another, on a machine that is otherwise idle: python benchmarks/everything.py"""

import subprocess
import sys
from pathlib import Path

if __name__ == "__main__":
    for name in ("population_speed", "sites_speed", "reading", "features"):
        print(f"\n## {name}", flush=True)
        subprocess.run([sys.executable, Path(__file__).with_name(f"{name}.py")], check=True)
