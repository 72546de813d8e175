import io
import os
import select
import subprocess
import sys
import time

import pytest

from unseen import fit_sites, progress


class Screen(io.StringIO):
    def __init__(self, terminal):
        super().__init__()
        self.isatty = lambda: terminal


def test_slow_work_shows_its_name_on_a_terminal(monkeypatch):
    monkeypatch.setattr(progress, "_PATIENCE", 0)
    monkeypatch.setattr("sys.stderr", screen := Screen(terminal=True))
    for _ in progress.track(range(3000), "Counting [sheep]"):
        if "Counting [sheep]" in screen.getvalue():
            break
        time.sleep(0.01)
    assert "Counting [sheep]" in screen.getvalue()


# One phase of a command is replaced by a stand-in that keeps Python busy until the test has seen progress.
SLOW_COMMAND = """
import os, sys, unseen.cli, {module} as module
real = module.{function}
def slow(*arguments, **options):
    while not os.path.exists("seen"):
        pass
    return real(*arguments, **options)
module.{function} = slow
unseen.progress._PATIENCE = 0
sys.exit(unseen.cli.main("socks 11 --table socks.csv".split()))
"""


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
@pytest.mark.parametrize(
    "phase", ["cli.app.parse", "cli.population.estimate", "present.files.write_whole", "present.text.as_text"]
)
def test_every_phase_of_a_command_shows_progress_which_is_gone_before_the_answer(tmp_path, phase):
    module, _, function = f"unseen.{phase}".rpartition(".")
    screen, terminal = os.openpty()
    words = [sys.executable, "-c", SLOW_COMMAND.format(module=module, function=function)]
    with subprocess.Popen(words, stdout=terminal, stderr=terminal, cwd=tmp_path):
        os.close(terminal)
        shown = b""
        try:
            while b" 2 s" not in shown:
                assert select.select([screen], [], [], 60)[0], "nothing was shown"
                shown += os.read(screen, 1000)
        finally:
            (tmp_path / "seen").touch()
        while b"Probably" not in shown:
            shown += os.read(screen, 1000)
    os.close(screen)
    *_, wiped, answer = shown.partition(b"Probably")[0].split(b"\r")
    assert (wiped.strip(), answer) == (b"", b"")


def test_a_worker_leaves_the_bar_to_its_parent(monkeypatch):
    monkeypatch.setattr(progress, "_paint", lambda *_: started.append(True))
    monkeypatch.setattr("sys.stderr", Screen(terminal=True))
    started = []
    with progress.working("A task", hidden=True), progress.working("Fitting"):
        pass
    assert not started


@pytest.mark.parametrize(("terminal", "patience"), [(False, 0), (True, 600)])
def test_nothing_shows_in_a_log_or_for_quick_work(monkeypatch, terminal, patience):
    monkeypatch.setattr(progress, "_PATIENCE", patience)
    monkeypatch.setattr("sys.stderr", screen := Screen(terminal))
    fit_sites([[9, 8], [0, 0], [0, 1]])
    assert not screen.getvalue()
