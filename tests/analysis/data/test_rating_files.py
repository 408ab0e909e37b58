"""Ratings give the same map as pairs or as any matrix, as similarities or as dissimilarities."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from harness import percat_command
from scipy.spatial.distance import pdist, squareform

import percat
from percat.analysis.data.reading import read_ratings
from percat.analysis.data.request import Request

NAMES = ["a", "A", "01", "1", "001", "NA", "None", "猫", "t9", "t10"]
DISTANCES = pdist(np.random.default_rng(3).uniform(0, 3, (10, 2))).round(4)
SIMILARITY = pd.DataFrame(np.exp(-squareform(DISTANCES)).round(5), NAMES, NAMES)
PAIRS = pd.DataFrame(combinations(NAMES, 2), columns=["item1", "item2"])
LOWER = np.tri(10, dtype=bool)


def assert_true_map(results):
    points = results["coordinates"].set_index("item").loc[NAMES]
    assert results["fit"].loc[0, "stress"] < 0.01
    assert np.corrcoef(pdist(points), DISTANCES)[0, 1] > 0.99


def ragged(matrix, path, header=True):
    lines = [" ".join([name, *map(str, row.dropna())]) for name, row in matrix.iterrows()]
    path.write_text("\n".join(["   ".join(NAMES)] * header + lines), encoding="utf-8")


MATRICES = {
    "square.csv": SIMILARITY.to_csv,
    "german.csv": lambda p: SIMILARITY.to_csv(p, sep=";", decimal=",", index_label="Reiz"),
    "book.xlsx": lambda p: SIMILARITY.to_excel(p, startrow=2, startcol=1),
    "titled.csv": lambda p: p.write_text("Means, May\n\n" + SIMILARITY.to_csv(), encoding="utf-8"),
    "other_order.csv": SIMILARITY.iloc[::-1].to_csv,
    "no_corner.txt": lambda p: SIMILARITY.to_csv(p, sep="\t", index_label=False),
    "no_row_names.csv": lambda p: SIMILARITY.to_csv(p, index=False),
    "lower.csv": SIMILARITY.where(LOWER).to_csv,
    "upper.csv": lambda p: SIMILARITY.where(LOWER.T).to_csv(p, na_rep="NA"),
    "no_diagonal.csv": SIMILARITY.where(~LOWER.T).iloc[1:, :-1].to_csv,
    "dashes.csv": lambda p: SIMILARITY.where(~LOWER).to_csv(p, na_rep="-"),
    "lower.txt": lambda p: ragged(SIMILARITY.where(LOWER), p),
    "upper.txt": lambda p: ragged(SIMILARITY.where(~LOWER), p),
    "no_column_names.txt": lambda p: ragged(SIMILARITY.where(LOWER), p, header=False),
    "no_column_names_or_diagonal.txt": lambda p: ragged(SIMILARITY.where(~LOWER.T), p, False),
}


@pytest.mark.parametrize("name", MATRICES)
def test_each_cell_of_a_matrix_keeps_its_pair(tmp_path, name):
    MATRICES[name](tmp_path / name)
    rows = read_ratings(tmp_path / name, Request(ratings="similarity")).table
    found = {frozenset((a, b)): value for _, a, b, value in rows.itertuples(index=False)}
    assert found == {frozenset(pair): SIMILARITY.loc[pair] for pair in combinations(NAMES, 2)}


@pytest.mark.parametrize("header", [True, False])
def test_items_that_have_only_numbers(tmp_path, header):
    numbered = pd.DataFrame(SIMILARITY.to_numpy(), range(1, 11), range(1, 11))
    numbered.to_csv(tmp_path / "m.csv", header=header, index=header)
    rows = read_ratings(tmp_path / "m.csv", Request()).table
    assert len(rows) == 90
    assert all(numbered.loc[int(a), int(b)] == x for _, a, b, x in rows.itertuples(index=False))


def test_a_bare_triangle_that_may_lack_its_diagonal_is_refused(tmp_path):
    (tmp_path / "m.txt").write_text("3\n4 5\n1 2 6\n7 2 3 1\n")
    with pytest.raises(percat.PercatError, match="no header row"):
        percat.scale(tmp_path / "m.txt", 1, ratings="similarity")


def test_only_a_high_diagonal_shows_what_a_matrix_holds(tmp_path):
    SIMILARITY.to_csv(tmp_path / "m.csv")
    assert_true_map(percat.scale(tmp_path / "m.csv", 2))
    distances = pd.DataFrame(squareform(DISTANCES), NAMES, NAMES)
    with pytest.raises(percat.PercatError, match="--ratings similarity or --ratings dissim"):
        percat.scale(distances, 2)
    assert_true_map(percat.scale(distances, 2, ratings="dissimilarity"))


def test_a_matrix_for_each_rater(tmp_path):
    for power in (1, 2):
        (SIMILARITY**power).to_csv(tmp_path / f"p{power}.csv")
    assert percat.scale(tmp_path, 2)["raters"]["participant"].tolist() == ["p1", "p2"]
    PAIRS.assign(dissimilarity=DISTANCES).to_csv(tmp_path / "p3.csv")
    with pytest.raises(percat.PercatError, match=r"holds similarities, and .*p3.csv dissim"):
        percat.scale(tmp_path, 2)


@pytest.mark.parametrize(
    ("header", "options"),
    [
        ("dissimilarity", {}),
        ("Distance", {}),
        ("dissimilarity", {"columns": {"similarity": "dissimilarity"}}),
        ("mean_dissim", {"columns": {"similarity": "mean_dissim"}}),
        ("rating", {"columns": {"dissimilarity": "rating"}}),
        ("rating", {"columns": {"similarity": "rating"}, "ratings": "dissimilarity"}),
        ("similarity", {"ratings": "dissimilarity"}),
    ],
)
def test_dissimilarities_give_the_true_map(header, options):
    assert_true_map(percat.scale(PAIRS.assign(**{header: DISTANCES}), 2, **options))


def test_the_report_says_which_way_ratings_run(tmp_path):
    PAIRS.assign(similarity=DISTANCES).to_csv(tmp_path / "pairs.csv")
    options = ["--ratings", "dissimilarity", "--dims", "2", "--out", "out"]
    done = percat_command("scale", "pairs.csv", *options, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    page = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert "are more different" in page
    assert "rises with rated dissimilarity" in page


@pytest.mark.parametrize(
    ("ratings", "message"), [("similarity", "Leave out --ratings"), ("far", "Use similarity or")]
)
def test_ratings_that_contradict_the_file(ratings, message):
    with pytest.raises(percat.PercatError, match=message):
        percat.scale(PAIRS.assign(dissimilarity=DISTANCES), 2, ratings=ratings)


def test_one_item_under_two_spellings():
    pairs = pd.DataFrame(combinations(["01", "02", "03", "04", "05"], 2), columns=list(PAIRS))
    pairs["similarity"] = range(10)
    resaved = pairs.assign(item2=pairs["item2"].astype(int))
    assert len(percat.scale(resaved, 1)["coordinates"]) == 5
    for slip in ("1", "01."):
        pairs.loc[0, "item1"] = slip
        with pytest.raises(percat.PercatError, match=f"01 and {slip} could be one item or two"):
            percat.scale(pairs, 1)


def test_a_row_of_totals_is_no_item(tmp_path):
    pd.concat([SIMILARITY, SIMILARITY.sum().to_frame("Total").T]).to_csv(tmp_path / "m.csv")
    with pytest.raises(percat.PercatError, match="has Total on one side only"):
        percat.scale(tmp_path / "m.csv", 2, ratings="similarity")
