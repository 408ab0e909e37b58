"""Fitting, scaling and start-up, each beside its baseline."""

import socket
import sys
import warnings
from functools import partial

import baselines
import numpy as np
import pandas as pd
import statsmodels.api as sm
from harness import PERCAT, Server
from measuring import RNG, duration, markdown, process, timed
from people import bound_trials
from scipy.spatial.distance import pdist, squareform
from sklearn.manifold import smacof

import percat
from percat.analysis.data.counts import Condition, Counts, Tally
from percat.analysis.data.structure import Space, structure_of
from percat.analysis.fitting import fit_model
from percat.analysis.fitting.parameters.starts import draw_starts, usual_starts
from percat.analysis.models import MODELS
from percat.analysis.papers.nosofsky1991 import reproduction as nosofsky
from percat.analysis.papers.nosofsky1991.samples import dataset
from percat.analysis.papers.stewart2002 import predictions as stewart_models
from percat.analysis.scaling import majorizing, solutions
from percat.analysis.scaling.ratings import Ratings

FACES = nosofsky.printed_experiments()[0].samples[0]
# The baselines are timed on this many of a batch's fits, and scaled up.
SAMPLED = 20


def row(job, ours_s, theirs_s, target, quality=""):
    ratio = theirs_s / ours_s
    verdict = f"{target}×" + (" **missed**" if ratio < target else "")
    return [
        job,
        duration(ours_s),
        duration(theirs_s),
        f"{ratio:.{0 if ratio > 10 else 1}f}×",
        verdict,
        quality,
    ]


def worst(ours, theirs):
    return f"{np.max(np.asarray(ours)[: len(theirs)] - theirs):+.0e}"


def resampled(data, n_people, n_trials):
    def draw(tally):
        return RNG.multinomial(n_trials, tally.counts / tally.counts.sum(axis=1, keepdims=True))

    return Counts.stacked([data.recounted(draw) for _ in range(n_people)])


def batch(name, n_people):
    if name == "normal-grt":
        structure = structure_of(stewart_models.shape_sets()["ratio2"], stewart_models.CATEGORIES)
        p = stewart_models.p_high(structure, name, {"sigma": 15})
        condition = Condition([[Tally(structure, np.column_stack([1 - p, p]))]])
        data = resampled(Counts(Space.of("hw", "lh", [structure]), [""], [condition]), n_people, 8)
        loss = baselines.normal_grt(structure)
    else:
        data = resampled(dataset([FACES], MODELS[name].tasks), n_people, 40)
        loss = (
            baselines.joint_context(FACES.structure)
            if name == "context"
            else baselines.choice_model(name, FACES.structure)
        )
    ours_s, fits = timed(lambda: fit_model(MODELS[name], data, n_starts=5), 3)
    starts = draw_starts(fits.layout, 5, 0)
    people = [[tally.counts for tally in data.tallies(group)] for group in range(SAMPLED)]
    theirs_s, found = timed(
        lambda: [baselines.best_of(loss, starts, fits.layout, *person) for person in people]
    )
    job = f"`{name}`, {n_people:,} people, 5 starts"
    return row(
        job, ours_s, theirs_s * n_people / SAMPLED, 40, worst(fits.neg_log_likelihood, found)
    )


def face_tables(n_people, n_trials):
    """A count table, its stimuli, and the same counts as arrays."""
    data = resampled(dataset([FACES], ["classification"]), n_people, n_trials)
    counts = np.array([tallies[0].counts for tallies in data.conditions[0].tallies])
    index = pd.MultiIndex.from_product([range(n_people), FACES.structure.names, FACES.categories])
    table = pd.DataFrame({"count": counts.ravel()}, index).rename_axis(
        ["participant", "stimulus", "response"]
    )
    stimuli = pd.DataFrame(FACES.structure.stimuli, columns=list(FACES.stimuli.space))
    stimuli = stimuli.assign(
        stimulus=FACES.structure.names, category=[i.category for i in FACES.stimuli.items]
    )
    return table.reset_index(), stimuli, counts, fit_model(MODELS["gcm"], data.take([0])).layout


def whole_command(folder, n_people):
    table, stimuli, counts, layout = face_tables(n_people, 10)
    table.to_csv(folder / "counts.csv", index=False)
    stimuli.to_csv(folder / "faces.csv", index=False)
    options = "fit counts.csv --stimuli faces.csv --model gcm --by participant --out fitted"
    ours_s, _ = process(*PERCAT, *options.split(), cwd=folder)
    loss, start = baselines.choice_model("gcm", FACES.structure), draw_starts(layout, 1, 0)
    theirs_s, found = timed(
        lambda: [baselines.best_of(loss, start, layout, person) for person in counts[:500]]
    )
    quality = worst(pd.read_csv(folder / "fitted/fits.csv")["neg_log_likelihood"], found)
    return row(
        f"`percat fit`, {n_people:,} people, with report",
        ours_s,
        theirs_s * n_people / 500,
        5,
        quality,
    )


def one_fit():
    loss, times_s, gaps = baselines.choice_model("gcm", FACES.structure), [], []
    for _ in range(20):
        table, stimuli, counts, layout = face_tables(1, 40)
        starts = draw_starts(layout, usual_starts(layout), 0)
        ours_s, results = timed(lambda: percat.fit(table, "gcm", stimuli=stimuli))  # noqa: B023
        theirs_s, found = timed(lambda: baselines.best_of(loss, starts, layout, counts[0]))  # noqa: B023
        times_s.append((ours_s, theirs_s))
        gaps.append(results["fits"].loc[0, "neg_log_likelihood"] - found)
    return row(
        "one `percat.fit` from DataFrames", *np.median(times_s, axis=0), 5, f"{max(gaps):+.0e}"
    )


def eighteen_fits():
    ours_s = theirs_s = 0
    gaps = []
    for fits in nosofsky.numbered_fits(nosofsky.printed_experiments()).values():
        layout, n_starts = fits.layout, usual_starts(fits.layout)
        seconds, ours = timed(
            partial(fit_model, layout.model, fits.data, layout.settings, n_starts=n_starts), 3
        )
        ours_s += seconds
        loss, starts = baselines.paper_fit(fits), draw_starts(layout, n_starts, 0)
        seconds, found = timed(partial(baselines.best_of, loss, starts, layout))
        theirs_s += seconds
        gaps.append(ours.neg_log_likelihood[0] - found)
    return row(
        "the 18 fits of Nosofsky (1991), default starts", ours_s, theirs_s, 20, f"{max(gaps):+.0e}"
    )


def linear_bound(n_people):
    trials, dims = bound_trials(n_people, 600, seed=None), ["length", "tilt"]

    def probits():
        return [
            -sm.Probit(person["response"] == "A", sm.add_constant(person[dims])).fit(disp=False).llf
            for _, person in trials.groupby("participant")
        ]

    ours_s, results = timed(lambda: percat.fit(trials, "linear", dims=dims, by="participant"), 3)
    theirs_s, found = timed(probits)
    quality = worst(results["fits"]["neg_log_likelihood"], found)
    return row(f"`linear`, {n_people:,} people of 600 trials", ours_s, theirs_s, 5, quality)


def rated(n_people, n_items):
    points, weights = RNG.normal(size=(n_items, 4)), RNG.lognormal(0, 0.5, (n_people, 4))
    distances = np.array([pdist(points * np.sqrt(person)) for person in weights])
    values = np.clip(np.round(RNG.normal(10 - 11 * distances / distances.max())), 1, 10)
    names = [[f"n{i}" for i in range(n)] for n in (n_people, n_items)]
    return Ratings(*names, np.array(np.triu_indices(n_items, 1)), values)


def nonmetric(n_items):
    ratings = rated(48, n_items)
    ours_s, ours = timed(lambda: solutions.nonmetric(ratings, 4, 10), 3)
    starts, gaps = (
        majorizing.starts(ratings, majorizing.Pairs(ratings), 4, 10, 0),
        squareform(11 - ratings.mean),
    )
    theirs_s, found = timed(
        lambda: [
            smacof(gaps, metric=False, init=start.T, n_init=1, n_components=4)[0].T
            for start in starts
        ]
    )
    stress = np.sqrt(solutions.Nonmetric(ratings).improve(np.array(found))[0].min())
    return row(
        f"non-metric MDS, {n_items} items, 4-D, 10 starts",
        ours_s,
        theirs_s,
        6,
        worst([ours.stress], [stress]),
    )


def indscal(n_people):
    ours_s = theirs_s = 0
    gaps = []
    for _ in range(5 if n_people < 100 else 1):
        ratings = rated(n_people, 30)
        seconds, ours = timed(lambda: solutions.indscal(ratings, 4, 5))  # noqa: B023
        ours_s += seconds
        starts = majorizing.starts(ratings, majorizing.Pairs(ratings), 4, 5, 0)
        seconds, found = timed(lambda: min(baselines.indscal(ratings, start) for start in starts))  # noqa: B023
        theirs_s += seconds
        gaps.append(ours.stress - found if ours.converged else np.inf)
    job = f"INDSCAL, {n_people} people, 30 items, 4-D, 5 starts"
    return row(job, ours_s / len(gaps), theirs_s / len(gaps), 2, f"{max(gaps):+.0e}")


def start_up(folder):
    def serve():
        server = Server("serve", "nosofsky1991-exp1", data=folder / "start")
        with socket.create_connection(("127.0.0.1", server.port)) as connection:
            connection.sendall(b"GET / HTTP/1.0\r\n\r\n")
            assert b"200" in connection.recv(20)
        server.kill()

    imports_s = np.median(
        [process(sys.executable, "-c", "import pandas, scipy.optimize")[0] for _ in range(7)]
    )
    help_s = np.median([process(*PERCAT, "--help")[0] for _ in range(7)])
    return [
        row("`percat --help`", help_s, imports_s, 1),
        row("`percat serve` until it answers", timed(serve, 7)[0], imports_s, 1),
    ]


def measure(folder):
    # scikit-learn and statsmodels warn of their own defaults and of steep bounds.
    warnings.simplefilter("ignore")
    names = ["gcm", "context", "prototype", "average-distance", "normal-grt"]
    rows = [batch(name, n) for name in names for n in (500, 5000)]
    rows += [whole_command(folder, 5000), one_fit(), eighteen_fits()]
    rows += [
        linear_bound(50),
        linear_bound(500),
        nonmetric(32),
        nonmetric(100),
        indscal(48),
        indscal(480),
    ]
    rows += start_up(folder)
    return markdown(["Job", "percat", "Baseline", "Ratio", "Target", "Worst gap"], rows)
