import numpy as np
import pandas as pd
import pytest
from harness import ROOT, percat_command
from people import STIMULI, counts, gcm

import percat
from percat.analysis.models import MODELS


def test_model_recovery_is_reported_for_every_model(tmp_path):
    options = "--model", ",".join(MODELS), "-n", 16, "--sizes", "8,30", "--out", tmp_path
    done = percat_command("recover", "stewart2002-exp2", *options)
    assert done.returncode == 0, done.stderr
    confusion = pd.read_csv(tmp_path / "confusion.csv", index_col=0)
    assert list(confusion.index) == list(confusion.columns[:-1]) == list(MODELS)
    np.testing.assert_allclose(confusion[list(MODELS)].sum(axis=1), 1)
    for distinct in ("normal-grt", "gcm", "unidimensional", "guessing"):
        assert confusion.loc[distinct, distinct] > 0.7
    recovery = pd.read_csv(tmp_path / "parameter_recovery.csv").set_index(["model", "parameter"])
    assert set(recovery.index.get_level_values(0)) == set(MODELS)
    assert recovery.loc[("gcm", "c"), "rank_correlation"] > 0.8
    assert len(pd.read_csv(tmp_path / "power.csv")) == 2 * len(MODELS)


def test_power_grows_with_the_sample():
    results = percat.recover("stewart2002-exp2", "gcm,prototype", n=100, sizes=[3, 60], workers=1)
    power = results["power"].set_index(["true_model", "participants"])["power"].unstack()
    assert (power[3] < 0.2).all()
    assert (power[60] > 0.9).all()


@pytest.mark.parametrize(
    "study", [ROOT / "experiment/gratings/gratings.toml", "nosofsky1991-exp1", "stewart2002-exp1"]
)
def test_recovery_runs_on_other_designs(study):
    models = "context,prototype" if "nosofsky" in str(study) else "gcm,prototype"
    fits = percat.recover(study, models, n=8, sizes=[4], workers=1)["fits"]
    assert set(fits["n_trials"]) == {
        {"nosofsky1991-exp1": 136, "stewart2002-exp1": 9}.get(study, 48)
    }


def test_a_seed_gives_the_same_numbers_on_one_core_two_and_a_cluster():
    distributed = pytest.importorskip("distributed")
    data = counts(np.tile(gcm(1.5, 0.7), (3, 1)), 12)

    def run(seed=1, **where):
        recovered = percat.recover(
            "stewart2002-exp3", "gcm,linear", n=110, sizes=[6], seed=seed, **where
        )
        options = {"intervals": "bootstrap", "replicates": 100, "seed": seed, **where}
        return (
            recovered["fits"],
            recovered["power"],
            percat.fit(data, "gcm", stimuli=STIMULI, by="participant", **options)["fits"],
        )

    alone = run(workers=1)
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        clustered = run(scheduler=cluster.scheduler_address)
        assert cluster.scheduler.n_tasks > 0
    for found in (run(workers=2), clustered):
        for table, expected in zip(found, alone, strict=True):
            pd.testing.assert_frame_equal(table, expected, check_exact=True)
    assert not run(seed=2, workers=1)[0].equals(alone[0])
