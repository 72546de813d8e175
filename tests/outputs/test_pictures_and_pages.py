import html
import json
import os
import re
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import unseen
from unseen import Counts, Histories, InputError, Recaptures, Removals, Serials, Socks, estimate
from unseen.core.exhibits import Details, Exhibit, Graph, Map, Series
from unseen.present.details import with_details
from unseen.present.export import as_json
from unseen.present.report import as_page
from unseen.present.results import summarise
from unseen.present.text import as_text

EXAMPLES = Path(__file__).parents[2] / "examples"
BROWSER = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)


def lynx():
    return estimate(Counts([2, 0, 1], 0.3), prior="binomial(5, 0.6)")


def birds(abundance="elevation + region"):
    return unseen.fit_sites(EXAMPLES / "birds.csv", abundance, "wind", family="poisson", per="region")


RESULTS = {
    "lynx": lynx,
    "prior alone": lambda: estimate(prior="poisson(0)"),
    "socks": lambda: estimate(Socks(4), prior="flat", limits={"pairs": 20, "singletons": 20}),
    "heavy tail": lambda: estimate(Counts([53, 57, 66], "beta(1.1, 1)"), prior="flat"),
    "huge": lambda: estimate(Recaptures([10**6, 10**6], [0, 1000]), prior="uniform(0, 1e10)"),
    "combined": lambda: estimate(Serials([60]), Removals([20, 9], effort=[1, 2])),
    "own model": lambda: estimate(unseen.Likelihood(lambda a, b: -a - 2 * b), prior={"a": "poisson(9)", "b": "flat"}),
    "comparison": lambda: unseen.compare(Histories.read(EXAMPLES / "voles.inp", detection="beta(2, 6)")),
    "sensitivity": lambda: unseen.sensitivity(lynx()),
    "plan": lambda: unseen.plan(estimate(Counts([0], 0.3))),
    "kinds planned": lambda: unseen.plan(estimate(unseen.Kinds({1: 20, 2: 12, 3: 9, 4: 3}))),
    "estimates": lambda: unseen.estimate_groups(Removals, EXAMPLES / "electrofishing.csv", by="reach"),
    "fit": birds,
    "fits by group": lambda: unseen.fit_groups(EXAMPLES / "birds_long.csv", "species", family="poisson"),
    "fits weighed": lambda: unseen.compare(birds(), birds("1")),
    "sum": lambda: unseen.estimate_groups(Removals, EXAMPLES / "electrofishing.csv", by="reach", sum=True),
    "fits compared": lambda: unseen.compare_sites(birds(), birds("1")),
}


@pytest.mark.parametrize("name", RESULTS)
def test_any_result_has_a_whole_report(name, tmp_path):
    page = unseen.report(RESULTS[name](), tmp_path / "report.html").read_text(encoding="utf-8")
    images = re.findall(r'<img src="data:image/svg\+xml;base64,[^"]+" alt="[^"]{20,}">', page)
    assert len(images) == page.count("<img") > 0
    assert not re.search(r"https?:|<script|<link|\bnan\b", re.sub(r"base64,[^\"]+", "", page))
    assert re.search(r"<h2>Methods</h2>\s*<p>.{100}", page)
    assert f"unseen {unseen.__version__}" in page


@pytest.mark.parametrize("name", ["lynx", "socks", "combined", "fit"])
def test_the_code_in_a_report_gives_the_result_again(name, tmp_path, monkeypatch):
    monkeypatch.chdir(EXAMPLES)
    result = RESULTS[name]()
    page = unseen.report(result, tmp_path / "report.html").read_text(encoding="utf-8")
    assert "Sensitivity to the prior" in page
    assert repr(eval(html.unescape(re.search("<pre>(.*)</pre>", page)[1]))) == repr(result)


@pytest.mark.parametrize(("suffix", "start"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("PDF", b"%PDF")])
def test_plots_are_saved_by_their_suffix(suffix, start, tmp_path):
    unseen.plot(lynx(), tmp_path / f"lynx.{suffix}")
    assert (tmp_path / f"lynx.{suffix}").read_bytes().startswith(start)


def test_the_bars_are_the_prior_and_posterior_on_one_scale():
    posterior = lynx()
    upper, lower = unseen.plot(posterior).axes
    assert [bar.get_height() for bar in lower.patches] == pytest.approx(posterior.pmf(range(6)))
    assert [bar.get_height() for bar in upper.patches] == pytest.approx(posterior.before.pmf(range(6)))
    assert upper.get_ylim() == lower.get_ylim()


def test_the_likelihood_stands_between_the_prior_and_the_posterior():
    upper, middle, lower = unseen.plot(lynx(), kind="likelihood").axes
    product = middle.lines[0].get_ydata() * [bar.get_height() for bar in upper.patches]
    assert [bar.get_height() for bar in lower.patches] == pytest.approx(product / product.sum())


@pytest.mark.parametrize("name", ["socks", "heavy tail", "huge", "combined"])
def test_any_posterior_has_a_likelihood_that_peaks_at_one(name):
    assert max(unseen.plot(RESULTS[name](), kind="likelihood").axes[1].lines[0].get_ydata()) == 1


def test_totals_overlay_in_one_call_or_on_the_same_axes():
    results = {"shy": lynx(), "bold": estimate(Counts([2], 0.8), prior="binomial(5, 0.6)")}
    mine = Figure()
    left, right = mine.subplots(1, 2)
    for name, result in results.items():
        assert unseen.plot(result, ax=left, label=name) is mine
    for axes in (left, unseen.plot(results).axes[0]):
        outlines, names = axes.get_legend_handles_labels()
        assert [name.partition(":")[0] for name in names] == ["shy", "bold"]
        assert outlines[0].get_data().values == pytest.approx(lynx().pmf(range(2, 6)))
        assert outlines[0].get_edgecolor() != outlines[1].get_edgecolor()
    assert (mine.axes, right.has_data(), mine.get_figheight()) == ([left, right], False, Figure().get_figheight())


def test_panels_take_the_axes_given_or_divide_one():
    given = Figure().subplots(3)
    assert unseen.plot(lynx(), kind="likelihood", ax=given).axes == list(given)
    assert all(axes.has_data() for axes in given)
    assert len(unseen.plot(lynx(), kind="likelihood", ax=Figure().subplots()).axes) == 3
    with pytest.raises(InputError, match="needs 3 axes"):
        unseen.plot(lynx(), kind="likelihood", ax=Figure().subplots(2))
    with pytest.raises(InputError, match="Only totals"):
        unseen.plot([lynx(), RESULTS["estimates"]()])


@pytest.mark.parametrize(("count", "named"), [(60, 60), (90, 30)])
def test_groups_are_named_on_their_picture(count, named):
    names = [f"pond {at}" for at in range(count)]
    groups = unseen.estimate_groups(Counts, pd.DataFrame({"pond": names, "count": 3}), by="pond", detection=0.5)
    axes = unseen.plot(groups).axes[0]
    assert len({text.get_text() for text in axes.get_yticklabels()} & set(names)) == named
    assert axes.get_ylabel() == "Pond"


@pytest.mark.parametrize("words", [100, 1000])
def test_a_note_in_a_picture_is_whole_or_only_counted(words):
    summary = replace(summarise(lynx()), notes=["word " * words + "end."])
    text = unseen.plot(summary).get_supxlabel()
    assert text.endswith("end.") if words == 100 else text.startswith("This result has 1 note")


@pytest.mark.parametrize("jitter", [0, 0.3])
def test_a_map_shows_each_cell_in_its_place(jitter):
    x, y = (axis.ravel() for axis in np.meshgrid(np.arange(30.0), np.arange(20.0)))
    x, y = (axis[(x > 9) | (y > 9)] + np.random.default_rng(0).uniform(-jitter, jitter, 500) for axis in (x, y))
    content = Map(x, y, {"Density": x + 100 * y})
    summary = with_details(summarise(lynx()), Details(exhibits={"map": Exhibit("", "", lambda: content)}), 0.95)
    axes = unseen.plot(summary, kind="map").axes[0]
    pixels, (left, right, bottom, top) = axes.images[0].get_array(), axes.images[0].get_extent()
    rows, columns = (y - bottom) / (top - bottom) * len(pixels), (x - left) / (right - left) * pixels.shape[1]
    assert pixels[rows.astype(int), columns.astype(int)].tolist() == (x + 100 * y).tolist()
    assert pixels.mask[0, 0]
    assert axes.get_aspect() == 1


def test_details_reach_every_output():
    graph = Graph("Times seen", "Lynx", [Series("Seen", np.arange(2), np.array([5, 3]), "observed")], ["1", "2+"])
    details = Details(
        findings={"Completeness": "49%"},
        assumptions=["Nobody moved."],
        tables={"Check": [{"seen": 5}]},
        appendix=lambda: {"Each lynx": [{"name": "Luna"}]},
        record={"completeness": 0.49},
        exhibits={"check": Exhibit("Check of fit", "Seen beside expected.", lambda: graph)},
        main_exhibit="check",
    )
    summary = with_details(summarise(lynx()), details, 0.95)
    assert as_text(summary).splitlines()[1:3] == ["Completeness: 49%", "Assumption: Nobody moved."]
    assert json.loads(as_json(summary))["completeness"] == 0.49
    assert list(unseen.plot(summary).axes[0].lines[0].get_ydata()) == [5, 3]
    page = as_page(summary).decode()
    assert all(words in page for words in ("49%", "Nobody moved.", "Luna", "Seen beside expected."))


def test_the_belief_visit_by_visit():
    lines = unseen.plot(lynx(), kind="visits").axes[0].lines
    assert lines[4].get_ydata() == pytest.approx(
        [0.2592, 0.3839178, estimate(Counts([2, 0], 0.3), prior="binomial(5, 0.6)").pmf(4), lynx().pmf(4)]
    )


def test_a_wide_plot_stays_small_and_carries_its_note():
    picture = unseen.plot(RESULTS["heavy tail"]())
    assert len(picture.axes[0].patches) < 120
    assert "prior decides" in picture.get_supxlabel()
    assert not unseen.plot(RESULTS["heavy tail"](), notes=False).get_supxlabel()


@pytest.mark.parametrize("name", ["lynx", "plan", "fit"])
def test_a_notebook_shows_a_sentence_and_a_picture(name):
    card = RESULTS[name]()._repr_html_()
    assert "95%" in card
    assert card.count("<img") == 1


def test_only_results_can_be_shown(tmp_path):
    with pytest.raises(InputError, match="Give the whole result"):
        unseen.plot([1, 2])
    with pytest.raises(InputError, match=r"\.html"):
        unseen.report(lynx(), tmp_path / "survey.csv")


@pytest.mark.skipif(not BROWSER, reason="needs Chromium or Chrome on the PATH")
def test_the_report_fits_a_phone_and_its_tables_a_page_in_a_real_browser(tmp_path):
    long = "elevation_above_the_level_of_the_sea"
    table = pd.read_csv(EXAMPLES / "birds.csv").rename(columns={"elevation": long})
    fit = unseen.fit_sites(table, f"{long} * region", "wind", family="poisson", per="region")
    page = html.escape(unseen.report(fit, tmp_path / "report.html").read_text(encoding="utf-8"))
    measure = """const [phone, desk] = [frames[0].document, frames[1].document]; document.title = JSON.stringify([
        phone.documentElement.scrollWidth, [...phone.images].map(image => image.naturalWidth),
        [...desk.querySelectorAll('.scroll')].map(box => box.scrollWidth - box.clientWidth)])"""
    frames = "".join(f'<iframe width={width} srcdoc="{page}"></iframe>' for width in (360, 800))
    frame = tmp_path / "screens.html"
    frame.write_text(f'<meta charset=utf-8><body onload="{measure}">{frames}', encoding="utf-8")
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
    flags += " --disable-component-update --disable-sync" + " --no-sandbox" * (
        hasattr(os, "geteuid") and os.geteuid() == 0
    )
    command = [BROWSER, *flags.split(), f"--user-data-dir={tmp_path / 'profile'}", "--dump-dom", frame.as_uri()]
    shown = subprocess.run(command, capture_output=True, encoding="utf-8", check=True, timeout=120).stdout
    width, images, overflows = json.loads(re.search("<title>(.*?)</title>", shown)[1])
    assert width <= 360
    assert len(images) == 5
    assert all(images)
    assert set(overflows) == {0}


def test_the_dark_part_of_a_total_ends_where_its_interval_does():
    fish = estimate(Removals([3800, 2600, 1200]))
    low, high = fish.interval()
    pale = [part.get_paths()[0].vertices[:, 0] for part in unseen.plot(fish).axes[-1].collections]
    assert pale[0].max() == low - 0.5
    assert all(part.max() < low or part.min() > high for part in pale)


def test_a_page_sets_options_as_code_and_keeps_the_rest_as_text():
    page = as_page(replace(summarise(lynx()), notes=["Try `--by <b>` on <i>this."])).decode()
    assert "Try <code>--by &lt;b&gt;</code> on &lt;i&gt;this." in page


def test_a_planned_sample_is_said_to_be_random():
    marked = estimate(Recaptures([23, 19], [0, 4]), prior="uniform(50, 200)")
    assert "Assumption: The planned sample is a random one" in as_text(summarise(unseen.plan(marked, sample=5)))
