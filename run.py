"""Set up a private environment beside this file if need be, then use it. Needs only Python 3.11 or later.

python run.py socks 11    any `unseen` command
python run.py test        the tests; further words go to pytest
python run.py lint        ruff and mypy
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
HOME = ROOT / ".venv"
PYTHON = HOME / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def call(*words, **options):
    if status := subprocess.call([PYTHON, "-m", *words], **options):
        sys.exit(status)


def install(extra):
    wanted, receipt = (ROOT / "pyproject.toml").read_bytes(), HOME / f"installed-{extra or 'core'}"
    if PYTHON.exists() and receipt.exists() and receipt.read_bytes() == wanted:
        return
    print(f"Installing into {HOME}. This happens once.", file=sys.stderr)
    venv.create(HOME, with_pip=True, symlinks=os.name != "nt")
    call("pip", "install", "--quiet", "--editable", f".[{extra}]" if extra else ".", cwd=ROOT, stdout=sys.stderr)
    receipt.write_bytes(wanted)


def main(words):
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("unseen needs Python 3.11 or later.")
    task = words[0] if words and words[0] in ("test", "lint") else ""
    install(task)
    if task == "test":
        call("pytest", "-q", "-n", "auto", "--maxprocesses", "4", *words[1:], cwd=ROOT)
    elif task == "lint":
        call("ruff", "check", cwd=ROOT)
        call("ruff", "format", "--check", cwd=ROOT)
        call("mypy", cwd=ROOT)
    else:
        call("unseen", *words)


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)
