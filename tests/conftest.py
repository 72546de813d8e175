import json
import shlex
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

from unseen.cli import main

ROOT = Path(__file__).parent.parent


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A working folder with a copy of the examples."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def command(folder, capsys):
    """Run a command line in this process."""

    def run(line):
        status = main(shlex.split(line))
        out, err = capsys.readouterr()
        return SimpleNamespace(
            status=status, out=out, err=err, json=lambda: json.loads(out, parse_constant=pytest.fail)
        )

    return run
