"""Places that cannot be written to, streams that are closed, and names that no file format holds."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

import matplotlib
import pandas as pd
import pytest

import unseen

posix = pytest.mark.skipif(os.name == "nt", reason="needs POSIX files and streams")


def is_one_line(result, words):
    return (result.status, result.out, len(result.err.splitlines())) == (1, "", 1) and words in result.err


def test_a_read_only_file_is_kept(command, folder):
    (kept := folder / "kept.csv").write_text("mine")
    kept.chmod(0o444)
    assert is_one_line(command("serials 60 --table kept.csv"), "read-only")
    assert kept.read_text() == "mine"


@posix
@pytest.mark.parametrize("line", ["serials 60 --table {}", "serials {}", "serials {} --table out.csv"])
@pytest.mark.parametrize("name", ["x" * 300 + ".csv", "loop.csv", "loop.csv/inner.csv", "~nobody-at-all/a.csv"])
def test_a_path_that_leads_nowhere_gets_one_line(command, folder, line, name):
    (folder / "loop.csv").symlink_to("loop.csv")
    (folder / "out.csv").touch()
    assert is_one_line(command(line.format(name)), "Cannot")


def test_a_folder_that_cannot_be_entered_gets_one_line(command, monkeypatch):
    stat = Path.stat

    def denied(path, **options):  # permissions would not stop an administrator who runs the tests
        if "locked" in path.parts:
            raise PermissionError(13, "Permission denied")
        return stat(path, **options)

    monkeypatch.setattr(Path, "stat", denied)
    assert is_one_line(command("serials 60 --table locked/out.csv"), "permission denied")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize(
    ("words", "cause"), [("60 >/dev/full", "No space"), ("60 >&-", "closed"), ("- <&-", "standard input")]
)
def test_a_full_or_closed_stream_gets_one_line(words, cause):
    line = ["sh", "-c", f'"$0" -m unseen serials {words}', sys.executable]
    result = subprocess.run(line, capture_output=True, text=True, check=False)
    assert (result.returncode, len(result.stderr.splitlines())) == (1, 1)
    assert cause in result.stderr


def test_a_draft_lies_beside_its_target_and_does_not_stay(command, folder, monkeypatch):
    drafts, replace = [], Path.replace
    monkeypatch.setattr(Path, "replace", lambda draft, target: drafts.append(draft) or replace(draft, target))
    command("serials 60 --table out.csv")
    assert [draft.parent for draft in drafts] == [folder.resolve()]
    assert sorted(path.name for path in folder.iterdir()) == ["examples", "out.csv"]


def test_any_name_gives_well_formed_svg(tmp_path):
    reaches = pd.DataFrame({"reach": ["a\uffff", "b\ufffe--", "c\x0b<"], "pass1": 30, "pass2": 9})
    unseen.plot(unseen.estimate_groups(unseen.Removals, reaches, by="reach"), tmp_path / "reaches.svg")
    assert ElementTree.parse(tmp_path / "reaches.svg").getroot().tag.endswith("svg")


def test_reports_from_threads_are_alike_and_leave_matplotlib_as_it_was(tmp_path):
    settings, posterior = dict(matplotlib.rcParams), unseen.estimate(unseen.Counts([2], 0.3), prior="binomial(5, 0.6)")

    def page(number):
        unseen.plot(posterior, tmp_path / f"{number}.pdf")
        return unseen.report(posterior, tmp_path / f"{number}.html").read_bytes()

    with ThreadPoolExecutor(4) as threads:
        assert len(set(threads.map(page, range(4)))) == 1
    assert dict(matplotlib.rcParams) == settings


def test_a_report_names_files_without_their_folders(command, folder):
    (private := folder / "private notes").mkdir()
    (private / "tanks.csv").write_text("serial\n2\n6\n14\n")
    assert command(f"serials '{private}/tanks.csv' '--report={private}/a.html'").status == 0
    unseen.report(unseen.estimate_groups(unseen.Serials, private / "tanks.csv", by="serial"), private / "b.html")
    for name in ("a.html", "b.html"):
        page = (private / name).read_text(encoding="utf-8")
        assert "tanks.csv" in page
        assert "private" not in page
