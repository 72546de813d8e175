import io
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
    monkeypatch.setenv("TERM", "xterm")
    for _ in progress.track(range(3000), "Counting [sheep]"):
        if "Counting [sheep]" in screen.getvalue():
            break
        time.sleep(0.01)
    assert "Counting [sheep]" in screen.getvalue()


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
