import io
import os
import signal
import subprocess
import sys

import openpyxl
import pandas as pd
import pytest

from unseen.cli.app import COMMANDS

BIRDS = "sites examples/birds.csv --abundance 'elevation + forest' --detection wind"


@pytest.mark.parametrize(
    ("line", "answer"),
    [
        ("counts 2 --detection 0.3 --prior 'binomial(5, 0.6)'", (4, 2, 5)),
        ("counts 2, NA, 0 --detection 0.3 NA 0 --prior 'binomial(5, 0.6)'", (4, 2, 5)),
        ("counts 2 -999 --missing=-999 --detection 0.3 --prior 'binomial(5, 0.6)'", (4, 2, 5)),
        ("counts 20 --detection 0.3 --prior flat --limits 50", (47, 38, 50)),
        ("socks 11", (44, 24, 81)),
        ("socks 11 --until-match --level 0.9", (38, 24, 65)),
        ("socks 11 --prior flat --limits pairs=50 singletons=50", (82, 25, 138)),
        ("socks 11 --prior 'pairs: uniform(0, 50); singletons: uniform(0, 50)'", (82, 25, 138)),
        ("recaptures --caught 23 19 --recaptured 0 4 --prior 'uniform(50, 500)'", (149, 70, 414)),
        ("recaptures examples/sunfish.csv --prior 'power(1)'", (456, 331, 672)),
        ("removals 38 26 12 --prior 'uniform(0, 2000)'", (99, 82, 189)),
        ("serials 2 6 7 14 --prior flat", (17, 14, 42)),
        ("histories 10:19 01:15 11:3 11 --model M0 --prior 'uniform(50, 500)'", (120, 63, 330)),
    ],
)
def test_each_design_prints_strict_json(command, line, answer):
    result = command(f"{line} --json").json()
    assert tuple(result["total"][key] for key in ("median", "low", "high")) == answer
    assert {"level", "mode", "mean", "std"} <= result["total"].keys()
    assert isinstance(result["notes"], list)


def test_the_text_has_the_answer_then_notes_then_what_was_read_then_tables(command):
    answer, notes, read, bars, *tables = command("socks 11").out.split("\n\n")
    assert answer.splitlines()[:2] == [
        "Probably 44 socks; 95% between 24 and 81",
        "Never seen: 33 (13 to 70), beside the 11 seen",
    ]
    assert notes.startswith("Note: ")
    assert read.startswith("Data: 11 odd socks")
    assert "█" in bars
    assert tables


def test_a_default_prior_is_printed_only_on_request(command):
    assert "Prior:" not in command("socks 11").out
    assert "Prior: baath(30, 15, 15, 2)" in command("socks 11 --verbose").out
    assert "Prior: poisson(40)" in command("removals 20 9 --prior 'poisson(40)'").out


def test_a_mean_that_does_not_exist_is_null(command):
    assert command("serials 60 --json").json()["total"]["mean"] is None
    assert "Mean" not in command("serials 60").out


def test_several_values_can_mean_missing(command, folder):
    (folder / "counts.csv").write_text("count\n3\nX\n?\n4\n")
    read = command("counts counts.csv --missing X '?' --detection 0.5 --json").json()
    assert read == command("counts --missing X counts.csv --missing=? --detection 0.5 --json").json()
    assert read["total"] == command("counts 3 4 --detection 0.5 --json").json()["total"]


@pytest.mark.parametrize("name", COMMANDS)
def test_the_example_in_the_help_runs(command, name, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    (example,) = [line for line in command(f"{name} --help").out.splitlines() if line.startswith("Example: unseen ")]
    assert command(example.removeprefix("Example: unseen ")).status == 0


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("counts 7 two 1", "visit 2 is 'two'"),
        ("counts 7 2.5 1", "visit 2 is '2.5'"),
        ("counts 1,234 --detection 0.3", "ambiguous"),
        ("counts 2 --detection 0,1", "ambiguous"),
        ("counts 7 --detection 0.3 --prior 'binomial(5, 0.6)'", "at most 5"),
        ("counts", "Give the numbers"),
        ("counts 2 --detecton 0.3", "--detection"),
        ("counts absent.csv", "absent.csv"),
        ("counts 2 3 --by reach", "apply to a file"),
        ("socks 11 --prior flat", "improper"),
        ("socks 11 --level 95", "such as 0.95"),
        ("socks 11 --limits pairs=many", "not a number"),
        ("socks 11 --plot socks.jpg", ".png"),
        ("socks 11 --plot nowhere/socks.png", "no folder"),
        ("socks 11 --plot socks.png --plot-kind effects", "Choose from"),
        ("recaptures 23 19 4", "--caught"),
        ("counts 3 4 --prior flat 40", "part of the data"),
        ("plan removals 38 26 12 --visits 1 2 3", "part of the data"),
        ("recaptures --caught 23 19", "--recaptured"),
        ("removals examples/electrofishing.csv", "--by"),
        ("removals examples/electrofishing.csv --by reach --prior 'uniform(0, 3)'", "No group has an answer"),
        ("plan", "Follow this with a command"),
        ("compare counts 2 --rival 0.3", "option=value"),
        ("sites examples/birds.csv --change a b", "--per"),
        ("sensitivity sites examples/birds.csv --per region", "on its own"),
        ("compare counts 2 1 --detection 0.5 --rival detection=0.3 detection=0.8", "Keep one"),
    ],
)
def test_a_refusal_is_one_message(command, line, words):
    result = command(line)
    assert (result.status != 0, result.out, len(result.err.splitlines())) == (True, "", 1)
    assert words in result.err


def test_standard_input(command, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"pass,catch\n1,38\n2,26\n3,12\n")))
    assert command("removals - --json").json()["total"]["median"] == 96


@pytest.mark.parametrize(
    ("line", "table"),
    [
        ("counts --detection 0.3 --prior flat", "g,count\na,2\na,3\nb,9"),
        ("socks", "g,odd\na,11\nb,5"),
        ("recaptures", "g,caught,recaptured\na,23,0\na,19,4\nb,30,0\nb,30,9"),
        ("removals", "g,pass1,pass2\na,30,9\nb,50,12"),
        ("serials", "g,serial\na,2\na,14\nb,60\nb,7"),
        ("histories --model M0", "g,history,freq\na,10,9\na,11,4\nb,01,7\nb,11,3"),
        ("sites --family poisson", "g,site,y.1,y.2\na,1,3,2\na,2,0,1\nb,1,5,4\nb,2,2,2"),
    ],
)
def test_by_gives_one_row_per_group(command, folder, line, table):
    (folder / "groups.csv").write_text(table)
    name, *options = line.split()
    groups = command(f"{name} groups.csv --by g {' '.join(options)} --json --table out.csv").json()["groups"]
    assert [group["group"] for group in groups] == ["a", "b"]
    assert list(pd.read_csv("out.csv")["median"]) == [group["median"] for group in groups]


def test_sites_with_totals_change_and_prediction(command, folder):
    (folder / "new.csv").write_text("site,elevation,forest\nlow,300,90\nhigh,1400,5\n")
    result = command(f"{BIRDS} --per region --change south north --predict new.csv --table out.csv --json").json()
    assert sum(group["known"] for group in result["totals"]) == result["known"] <= result["total"]["low"]
    assert (result["changes"][0]["from"], result["changes"][0]["median"] > 0) == ("south", True)
    low, high = pd.read_csv("out.csv")["expected"]
    assert low > high


def test_decisions_go_in_front_of_any_command(command):
    assert (
        command("plan counts 0 --detection 0.3 --prior 'binomial(5, 0.6)' --json").json()["plan"]["empty_visits"] == 13
    )
    rows = command("sensitivity serials 60 --priors 'uniform(1, 500)' --json").json()["sensitivity"]
    assert rows[1]["median"] == 173
    models = command("compare sites examples/birds.csv --rival abundance=1 --rival abundance=elevation --json").json()
    assert models["models"][0]["model"] == "abundance=elevation"
    assert len(command(f"sensitivity {BIRDS} --family poisson --json").json()["sensitivity"]) > 1


def test_decisions_on_many_sites_by_group(command, folder):
    species = "sites examples/birds_long.csv --by species --family poisson --json"
    groups = command(f"compare {species} --rival abundance=1 abundance=forest").json()["groups"]
    assert [group["best"] for group in groups] == ["abundance=forest", "abundance=1", "abundance=forest"]
    groups = command(f"sensitivity {species}").json()["groups"]
    assert all(group["lowest_median"] <= group["median"] <= group["highest_median"] for group in groups)
    assert command(f"{species} --report out.html").json()["groups"][0]["median"] == groups[0]["median"]
    assert "highest median" in (folder / "out.html").read_text(encoding="utf-8")


def test_decisions_by_group(command, folder):
    (folder / "ponds.csv").write_text("pond,count\na,0\na,0\nb,3\nb,4\nc,-1")
    start = "counts ponds.csv --by pond --prior 'poisson(5)' --json"
    a, b, c = command(f"compare {start} --rival detection=1 detection=0.5").json()["groups"]
    assert (a["best"], b["best"], b["weight"], b["error"], c["best"]) == (
        "detection=0.5",
        "detection=0.5",
        1,
        None,
        None,
    )
    a, b, c = command(f"plan {start} --detection 0.5 --visits 2").json()["groups"]
    assert (a["empty_visits"], b["empty_visits"], bool(c["error"])) == (5, None, True)
    a, b, c = command(f"sensitivity {start} --detection 0.5").json()["groups"]
    assert b["lowest_median"] < b["median"] < b["highest_median"]


def test_an_input_is_never_written_over(command, folder):
    before = (folder / "examples/sunfish.csv").read_bytes()
    os.link(folder / "examples/sunfish.csv", folder / "alias.csv")
    for name in ("examples/sunfish.csv", "examples/../examples/sunfish.csv", "alias.csv"):
        assert "is an input" in command(f"recaptures examples/sunfish.csv --table {name}").err
    assert "is an input" in command("sites examples/birds.csv --covariates alias.csv --table alias.csv").err
    assert (folder / "examples/sunfish.csv").read_bytes() == before


def test_nothing_is_written_if_any_output_fails(command, folder):
    (folder / "old.csv").write_text("kept")
    assert command("socks 11 --table old.csv --plot socks.png --plot-kind nonsense").status == 1
    assert (folder / "old.csv").read_text() == "kept"
    assert sorted(path.name for path in folder.iterdir()) == ["examples", "old.csv"]


def test_users_text_stays_text(command, folder):
    names = ["=1+1", "[red]x[/red]", "$\\frac{$", "<script>alert(1)</script>", "a\x1b[2Jb", "007"]
    pd.DataFrame({"reach": names, "pass1": 30, "pass2": 9}).to_csv("odd.csv", index=False)
    text = command("removals odd.csv --by reach --table out.xlsx --plot out.svg --report out.html").out
    assert "[red]x[/red]" in text
    assert "\x1b" not in text
    cells = openpyxl.load_workbook("out.xlsx")["Table"]["A"][1:]
    assert [(cells[at].value, cells[at].data_type) for at in (0, 5)] == [("=1+1", "s"), ("007", "s")]
    page = (folder / "out.html").read_text(encoding="utf-8")
    assert "<script>" not in page
    assert "&lt;script&gt;" in page
    command("removals odd.csv --by reach --table out.csv")
    assert pd.read_csv("out.csv")["group"][0] == "'=1+1"


NEVER_NEEDED = ["matplotlib", "jinja2", "joblib", "rich", "pyproj", "python_calamine", "scipy.stats", "scipy.optimize"]


@pytest.mark.parametrize(
    ("line", "not_needed"),
    [
        ("socks 11", "pandas formulaic scipy.linalg unseen.regression unseen.tables.table unseen.designs.counts"),
        (
            "sites examples/birds.csv --abundance=forest --family=poisson",
            "formulaic scipy.linalg scipy.sparse unseen.exact",
        ),
    ],
)
def test_a_command_loads_only_what_it_needs(folder, line, not_needed):
    code = "import sys; from unseen.cli import main; assert not main(); print(*sys.modules, file=sys.stderr)"
    run = subprocess.run([sys.executable, "-c", code, *line.split()], capture_output=True, text=True, check=True)
    loaded = set(run.stderr.split())
    assert not loaded & {*NEVER_NEEDED, *not_needed.split()}
    assert {name for name in loaded if name.startswith("unseen.decisions.")} == {"unseen.decisions.answers"}


def test_a_closed_pipe_ends_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run(
        [sys.executable, "-m", "unseen", "socks", "11"], stdout=writer, stderr=subprocess.PIPE, check=False
    )
    os.close(writer)
    assert result.stderr == b""


@pytest.mark.skipif(os.name == "nt", reason="needs a named pipe")
def test_ctrl_c_ends_quietly(tmp_path):
    os.mkfifo(pipe := tmp_path / "counts.csv")
    code = "import signal, sys; signal.signal(signal.SIGINT, signal.default_int_handler); import unseen.cli; "
    code += f"sys.exit(unseen.cli.main(['counts', {str(pipe)!r}]))"
    with subprocess.Popen([sys.executable, "-c", code], stderr=subprocess.PIPE) as process, pipe.open("w"):
        process.send_signal(signal.SIGINT)  # opening the pipe waited until the command was reading it
        assert (process.communicate()[1], process.returncode) == (b"", 130)


def test_an_option_pasted_after_the_same_one_replaces_it(command):
    reaches = "removals examples/electrofishing.csv --json"
    assert command(f"{reaches} --by length --by reach").json() == command(f"{reaches} --by reach").json()


def test_the_help_for_open_offers_nothing_that_it_refuses(command):
    assert "--predict" in command("sites --help").out
    assert "--predict" not in command("open --help").out
