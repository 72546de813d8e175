"""One fit for each group."""

import pickle

import joblib
import numpy as np
import pandas as pd
import pytest

from unseen import compare_sites, fit_groups, fit_occupancy, fit_sites, plot, simulate_sites
from unseen.errors import InputError

SETTINGS = {"family": "poisson", "draws": 500}


@pytest.fixture
def table():
    teal, coot, rail = (simulate_sites(20, 3, mean, 0.6, seed=mean) for mean in (2, 9, 4))
    coot.loc[3, "y.2"] = -4
    return pd.concat([teal.assign(species="teal"), coot.assign(species="coot"), rail.assign(species="rail")])


def test_one_failure_loses_no_other_group(table):
    result = fit_groups(table, "species", **SETTINGS)
    assert list(result.index) == ["teal", "coot", "rail"]
    assert "-4" in result.loc["coot", "error"]
    assert list(result["median"].isna()) == [False, True, False]
    assert result.loc["rail", "mean"] == fit_sites(table[table["species"] == "rail"], **SETTINGS).total.mean()


def test_a_bad_setting_is_refused_once_and_at_once(table):
    with pytest.raises(InputError, match="ends too soon"):
        fit_groups(table, "species", "elev +")


def test_processes_give_the_same_table(table):
    pd.testing.assert_frame_equal(*(fit_groups(table, "species", jobs=jobs, **SETTINGS) for jobs in (1, 2)))


def test_a_dask_cluster_gives_the_same_table(table):
    distributed = pytest.importorskip("distributed")
    with (
        distributed.LocalCluster(n_workers=1, threads_per_worker=2, processes=False, dashboard_address=None) as cluster,
        distributed.Client(cluster) as client,
        distributed.get_task_stream(client) as tasks,
        joblib.parallel_config(backend="dask"),
    ):
        result = fit_groups(table, "species", jobs=-1, **SETTINGS)
    assert tasks.data
    pd.testing.assert_frame_equal(result, fit_groups(table, "species", **SETTINGS))


def test_each_group_takes_its_own_best_model():
    slope = np.linspace(-1, 1, 40)
    tables = {
        name: simulate_sites(40, 3, 5 * np.exp(covariate), 0.6, seed=1).assign(x=slope, z=np.roll(slope, 20))
        for name, covariate in (("teal", slope), ("coot", np.roll(slope, 20)))
    }
    rivals = {"by x": {"abundance": "x"}, "by z": {"abundance": "z"}}
    both = pd.concat(table.assign(species=name) for name, table in tables.items())
    result = fit_groups(both, "species", "1", rivals=rivals, **SETTINGS)
    assert result["best"].to_dict() == {"teal": "by x", "coot": "by z"}
    fits = {name: fit_sites(tables["coot"], **rival, **SETTINGS) for name, rival in rivals.items()}
    assert result.loc["coot", "mean"] == fits["by z"].total.mean()
    assert result.loc["coot", "lead"] == -compare_sites(fits).loc["by x", "difference"]


@pytest.mark.parametrize(
    ("rivals", "words"),
    [({"one": {}}, "at least two"), (["a", "b"], "at least two"), ({1: {}, 2: {"seed": 1}}, "seed")],
)
def test_rivals_are_models_of_the_same_data(table, rivals, words):
    with pytest.raises(InputError, match=words):
        fit_groups(table, "species", rivals=rivals)


def test_sensitivity_by_group_is_that_of_each_fit(table):
    result = fit_groups(table, "species", sensitivity=True, **SETTINGS)
    alone = fit_sites(table[table["species"] == "rail"], **SETTINGS).sensitivity()
    assert result.loc["rail", "lowest_median"] == alone["median"].min()
    assert result.loc["rail", "highest_top"] == alone["high"].max()
    assert pd.isna(result.loc["coot", "highest_top"])


def test_the_sum_over_fits_is_the_total_of_the_frame(table):
    result = pickle.loads(pickle.dumps(fit_groups(table[table["species"] != "coot"], "species", **SETTINGS)))
    assert result.total.mean() == pytest.approx(result["mean"].sum())
    assert result.total.std() == pytest.approx(np.hypot(*result["sd"]))


def test_a_part_of_the_frame_is_a_plain_one(table):
    result = fit_groups(table, "species", **SETTINGS)
    assert [text.get_text() for text in plot(result).axes[0].get_yticklabels()] == ["teal", "coot", "rail"]
    part = result[["median", "low", "high"]]
    assert type(part) is pd.DataFrame
    with pytest.raises(InputError, match="Give the whole result"):
        plot(part)


def test_any_model_can_be_fitted_by_several_columns(table):
    teal = table[table["species"] == "teal"]
    both = pd.concat([teal.assign(age="young"), teal.assign(age="old")])
    result = fit_groups(both, ["species", "age"], model=fit_occupancy, detection_varies="no")
    assert result[["species", "age"]].to_numpy().tolist() == [["teal", "young"], ["teal", "old"]]
    assert result["mean"].iloc[1] == fit_occupancy(teal, detection_varies="no").total.mean()


def test_covariates_are_read_once_from_the_present_folder(table, tmp_path, monkeypatch):
    def means(folder, power, jobs):
        (tmp_path / folder).mkdir()
        monkeypatch.chdir(tmp_path / folder)
        pd.DataFrame({"site": table["site"].unique(), "x": np.arange(20) ** power}).to_csv("sites.csv", index=False)
        return (
            fit_groups(table, "species", "x", covariates="sites.csv", jobs=jobs, **SETTINGS)["mean"].dropna().tolist()
        )

    earlier, later = means("earlier", 1, jobs=2), means("later", 3, jobs=2)
    assert earlier != later == means("alone", 3, jobs=1)
