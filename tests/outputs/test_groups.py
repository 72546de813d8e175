"""Answers by group: their columns, their sum, and the processes that share them."""

import os
import pickle
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest

import unseen
from unseen import Counts, Histories, InputError, Removals, Serials, estimate, estimate_groups, sensitivity
from unseen.cli import main
from unseen.core.notes import NoteKind
from unseen.decisions import parallel

REACHES = pd.DataFrame({"reach": ["a", "b", "c"], "pass1": [38, 61, 20], "pass2": [26, 24, 9], "pass3": [12, 9, 2]})


def test_the_sum_is_the_convolution_of_the_groups():
    groups = estimate_groups(Removals, REACHES, by="reach", prior="uniform(0, 300)")
    masses = [1.0]
    for catches in REACHES.iloc[:, 1:].to_numpy():
        masses = np.convolve(masses, estimate(Removals(catches), prior="uniform(0, 300)").pmf(range(301)))
    assert groups.total.pmf(range(901)) == pytest.approx(masses, abs=1e-9)


def test_the_sum_leads_the_text_and_is_the_total_in_json(command):
    REACHES.to_csv("reaches.csv", index=False)
    expected = estimate_groups(Removals, REACHES, by="reach").total.summary()
    total = command("removals reaches.csv --by reach --sum --json").json()["total"]
    assert {end: total[end] for end in expected} == expected
    assert command("removals reaches.csv --by reach --sum").out.startswith(f"Probably {total['median']} in all")
    assert "total" not in command("removals reaches.csv --by reach --json").json()


def test_no_sum_leaves_a_group_out():
    groups = estimate_groups(Removals, REACHES.replace(24, -24), by="reach")
    with pytest.raises(InputError, match=r"needs every group.*For 'b'.*-24"):
        groups.total.median()


def test_a_sum_of_long_tails_has_a_note_and_one_of_many_is_refused():
    many = pd.DataFrame({"reach": [f"R{at}" for at in range(20)], "pass1": 20, "pass2": 12, "pass3": 7})
    assert [note.kind for note in estimate_groups(Removals, many[:6], by="reach").total_notes] == [NoteKind.PRIOR]
    with pytest.raises(InputError, match=r"20 groups say too little.*unseen sites"):
        estimate_groups(Removals, many, by="reach").total.median()
    assert not estimate_groups(Removals, many, by="reach", detection=0.4).total_notes


def test_several_columns_stay_columns(command):
    REACHES.assign(stage=["fry", "fry", "adult"], high=["x", "y", "z"]).to_csv("reaches.csv", index=False)
    out = command("removals reaches.csv --by reach,stage,high --table out.csv").out
    table = pd.read_csv("out.csv")
    assert table[["reach", "stage", "high (group)"]].iloc[2].tolist() == ["c", "adult", "z"]
    assert table["high"][0] == 155
    assert out.split("By reach,stage,high\n")[1].split()[:2] == ["reach", "stage"]


def test_each_group_has_a_density_where_it_has_an_area(command):
    REACHES.assign(**{"length (m)": [50, 100, 80], "width": 4}).to_csv("reaches.csv", index=False)
    first = command("removals reaches.csv --by reach --json").json()["groups"][0]
    assert (first["density"], first["density_unit"]) == (96 / 0.5, "per 100 m")
    first = command("removals reaches.csv --by reach --units.width m --json").json()["groups"][0]
    assert (first["density"], first["density_high"], first["density_unit"]) == (96 / 2, 155 / 2, "per 100 m²")


def test_the_length_of_each_fish_is_not_that_of_its_reach():
    tanks = pd.DataFrame({"reach": ["a", "a", "b"], "serial": [3, 9, 4], "length": [11, 14, 9]})
    assert "density" not in estimate_groups(Serials, tanks, by="reach").rows()[0]


def test_each_group_lists_its_models(command, folder):
    (folder / "ponds.csv").write_text("pond,history,freq\na,110,9\na,011,4\na,100,9\nb,010,7\nb,111,3\nb,101,5")
    group = command("histories ponds.csv --by pond --json").json()["groups"][0]
    alone = estimate(Histories({"110": 9, "011": 4, "100": 9})).models
    assert {row["model"]: row["median"] for row in group["models"]} == {
        name: total.median() for name, (_, total) in alone.items()
    }


def test_many_different_notes_share_a_line_for_each_kind(command):
    pd.DataFrame({"pond": [f"P{at}" for at in range(20)], "count": range(100, 120)}).to_csv("ponds.csv", index=False)
    notes = command("counts ponds.csv --by pond --detection 0.5 --prior 'poisson(120)' --json").json()["notes"]
    assert len(notes) == 1
    assert "and 12 more have notes of one kind" in notes[0]


def test_rows_at_another_level_and_under_other_priors():
    groups, alone = estimate_groups(Removals, REACHES, by="reach"), estimate(Removals([38, 26, 12]))
    assert groups.rows(0.5)[0]["high"] == alone.interval(0.5)[1]
    assert sensitivity(groups).rows()[0]["highest_top"] == sensitivity(alone).brief()["highest_top"]


def test_processes_give_the_same_rows_and_the_result_pickles():
    one, two = (estimate_groups(Removals, REACHES, by="reach", jobs=jobs) for jobs in (1, 2))
    assert one.rows() == two.rows() == pickle.loads(pickle.dumps(two)).rows()
    assert two.results["b"].update(Counts([50], 0.5)).median() == one.results["b"].update(Counts([50], 0.5)).median()


def test_a_dask_cluster_gives_the_same_rows():
    distributed = pytest.importorskip("distributed")
    with (
        distributed.LocalCluster(n_workers=1, threads_per_worker=2, processes=False, dashboard_address=None) as cluster,
        distributed.Client(cluster) as client,
        distributed.get_task_stream(client) as tasks,
        joblib.parallel_config(backend="dask"),
    ):
        rows = estimate_groups(Removals, REACHES, by="reach", jobs=-1).rows()
    assert tasks.data
    assert rows == estimate_groups(Removals, REACHES, by="reach").rows()


@pytest.mark.parametrize(("seconds", "here"), [(0.001, 9), (0.9, 2), (60, 1)])
def test_only_slow_tasks_are_shared_out(monkeypatch, seconds, here):
    clock = iter(seconds * np.arange(100))
    monkeypatch.setattr(parallel, "perf_counter", lambda: next(clock))
    monkeypatch.setattr(joblib, "Parallel", lambda *_, **__: lambda calls: ["elsewhere" for _ in calls])
    places = list(parallel.in_parallel([lambda: "here"] * 9, 9, None))
    assert places == ["here"] * here + ["elsewhere"] * (9 - here)


def has_started_workers(pid):
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    ignored = int(re.search(r"SigIgn:\s*(\w+)", Path(f"/proc/{pid}/status").read_text())[1], 16)
    return len(children) > 2 and not ignored >> (signal.SIGINT - 1) & 1


@pytest.mark.skipif(not Path(f"/proc/self/task/{os.getpid()}/children").exists(), reason="needs Linux's /proc")
def test_ctrl_c_while_workers_start_ends_quietly(tmp_path):
    pd.concat([REACHES] * 300).assign(reach=range(900)).to_csv(path := tmp_path / "reaches.csv", index=False)
    code = "import signal, sys; signal.signal(signal.SIGINT, signal.default_int_handler); import unseen.cli; "
    code += f"sys.exit(unseen.cli.main(['removals', {str(path)!r}, '--by', 'reach', '--jobs', '2']))"
    with subprocess.Popen([sys.executable, "-c", code], stderr=subprocess.PIPE, start_new_session=True) as process:
        while process.poll() is None and not has_started_workers(process.pid):
            time.sleep(0.01)
        os.killpg(process.pid, signal.SIGINT)  # as a terminal does, to the command and all that it started
        assert (process.communicate()[1].decode(), process.returncode) == ("", 130)


def test_answers_by_group_are_compared_group_by_group():
    counts = pd.DataFrame({"pond": ["upper", "lower"], "visit1": [2, 9], "visit2": [1, 9]})
    rates = {"shy": 0.3, "bold": 0.9}

    def by_pond(table, rate):
        return unseen.estimate_groups(unseen.Counts, table, by="pond", detection=rate, prior="poisson(8)")

    rivals = {name: by_pond(counts.copy(), rate) for name, rate in rates.items()}
    for row, seen in zip(unseen.compare(rivals).rows(), ([2, 1], [9, 9]), strict=True):
        alone = unseen.compare({name: unseen.Counts(seen, rate) for name, rate in rates.items()}, prior="poisson(8)")
        assert (row["best"], row["median"]) == (alone.best, alone.average.median())
        assert row["weight"] == pytest.approx(alone.weights[alone.best])
    with pytest.raises(unseen.InputError, match="share their data"):
        unseen.compare(rivals["shy"], by_pond(counts.assign(visit2=3), 0.9))


def test_many_groups_draw_no_more_than_they_need():
    survey = unseen.simulate_sites(10, 3, 4, 0.6, seed=1)
    many = pd.concat(survey.assign(species=f"kind {at}") for at in range(21))
    drawn = unseen.fit_groups(many, "species", family="poisson", jobs=1)["effective_draws"]
    assert 1000 <= drawn.min() <= drawn.max() < unseen.fit_sites(survey, family="poisson").effective_draws


def test_rivals_by_group_each_read_their_own_columns(tmp_path, capsys):
    catches = pd.DataFrame({"reach": "x", "pass": [1, 2, 3], "catch": [50, 45, 11], "a": 1, "b": [1, 2, 2]})
    catches.to_csv(path := tmp_path / "catches.csv", index=False)
    words = ["compare", "removals", str(path), "--by", "reach", "--rival"]
    assert main([*words, "columns.effort=a", "columns.effort=b"]) == 0
    efforts = {name: Removals(catches["catch"], effort=catches[name]) for name in "ab"}
    assert f"columns.effort=b   {unseen.compare(efforts).weights['b']:.1%}" in capsys.readouterr().out
    assert main([*words, "header=1", "header=0"]) == 1
    assert "outside --rival" in capsys.readouterr().err
