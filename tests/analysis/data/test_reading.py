"""A file as people really save it gives the same result as a clean one, or names the cause."""

import json
import re

import pandas as pd
import pytest
from harness import percat_command, shared
from people import STIMULI, counts, gcm

import percat
from percat.tables import reading

TRIALS = counts(gcm(1.5, 0.7)[None].repeat(3, axis=0), 4).merge(STIMULI)
TRIALS = TRIALS.loc[TRIALS.index.repeat(TRIALS.pop("count"))].reset_index(drop=True)
TRIALS["participant"] = TRIALS["participant"].map({1: "007", 2: "José", 3: "NA"})
TRIALS["x"] *= 1.125
TABLE = STIMULI.assign(x=STIMULI["x"] * 1.125)
COLUMNS = ["participant", "n_trials", "neg_log_likelihood", "c"]


def fitted(data, **options):
    options = options or {"dims": "x,y"}
    return percat.fit(data, "gcm", by="participant", **options)["fits"][COLUMNS]


def titled(table, path, **options):
    path.write_text(
        "My study; run 3, spring\n\n" + table.to_csv(index=False, **options), encoding="utf-8"
    )


def spaced(table, path):
    text = table.rename(columns=lambda name: f" {name.upper()} ").to_csv(index=False)
    path.write_text(text.replace(",", " , ").replace("\n", "\n,,,\n\n"), encoding="utf-8")


def workbook(table, path):
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"Notes": ["see the next sheet"]}).to_excel(book, sheet_name="About")
        table.to_excel(book, sheet_name="Data", startrow=2, startcol=1, index=False)


SAVERS = {
    "german.csv": lambda t, p: t.to_csv(p, sep=";", decimal=",", encoding="cp1252", index=False),
    "quoted_commas.csv": lambda t, p: t.to_csv(p, decimal=",", index=False),
    "bom.csv": lambda t, p: t.to_csv(p, encoding="utf-8-sig", lineterminator="\r\n", index=False),
    "unicode.txt": lambda t, p: t.to_csv(p, sep="\t", encoding="utf-16", index=False),
    "old_mac.csv": lambda t, p: t.to_csv(p, lineterminator="\r", index=False),
    "from_r.csv": lambda t, p: t.to_csv(p, na_rep="NA", quoting=2),
    "titled.csv": titled,
    "titled_semicolons.csv": lambda t, p: titled(t, p, sep=";", decimal=","),
    "spaced.csv": spaced,
    "book.xlsx": workbook,
    "jspsych.json": lambda t, p: t.to_json(p, orient="records"),
}


@pytest.mark.parametrize("name", SAVERS)
def test_saved_in_any_way(tmp_path, name):
    SAVERS[name](TRIALS, trials := tmp_path / name)
    SAVERS[name](TABLE, stimuli := tmp_path / f"stimuli_{name}")
    clean = fitted(TRIALS)
    assert clean["participant"].tolist() == ["007", "José", "NA"]
    pd.testing.assert_frame_equal(fitted(trials), clean, atol=1e-4)
    pd.testing.assert_frame_equal(fitted(trials, stimuli=stimuli), clean, atol=1e-4)


@pytest.mark.parametrize(
    "cells", [["1,200.5", "1,000,000"], ["1.200,5", "1.000.000"], ["1 200,5", "1\xa0000\xa0000"]]
)
def test_thousands_separators_that_leave_no_doubt(cells):
    fit = percat.fit(pd.DataFrame({"response": ["A", "B"], "count": cells}), "guessing")["fits"]
    assert fit.loc[0, "n_trials"] == 1_001_200.5


def test_long_columns_of_ever_new_values_keep_their_rows(tmp_path):
    numbers = [n * 7 % 45_001 for n in range(100_000)]
    pd.DataFrame({"x": numbers}).to_csv(tmp_path / "long.csv", index=False)
    table = reading.read_table(tmp_path / "long.csv", anchors=["x"])
    assert table.numbers("x").tolist() == numbers
    assert table.labels("x").each() == list(map(str, numbers))
    assert len(table.labels("x").names) == 45_001


def test_names_match_across_what_a_spreadsheet_does_to_them():
    numbers = {"A": 1, "B": 2}
    trials = TRIALS.assign(
        response=TRIALS["response"].map(numbers) * 1.0,
        stimulus=TRIALS["stimulus"].str[1:].astype(int),
    )
    table = TABLE.assign(
        category=TABLE["category"].map(numbers), stimulus=TABLE["stimulus"].str[1:].str.zfill(3)
    )
    pd.testing.assert_frame_equal(fitted(trials, stimuli=table), fitted(TRIALS), atol=1e-4)


def test_one_file_a_person_with_keys_for_responses(tmp_path):
    for name, own in TRIALS.groupby("participant"):
        keys = own["response"].map({"A": "['f']", "B": "J"})
        own.drop(columns=["participant", "response"]).assign(pressed=keys).to_csv(
            tmp_path / f"{name}.csv"
        )
    options = {"dims": "x,y", "columns": {"response": "pressed"}}
    with pytest.raises(percat.PercatError, match=r"row 2, column pressed: many .* --response"):
        fitted(tmp_path, **options)
    found = fitted(
        [tmp_path / "*.csv", tmp_path / "007.csv"], responses={"f": "A", "j": "B"}, **options
    )
    pd.testing.assert_frame_equal(found, fitted(TRIALS), atol=1e-4)


def test_missing_and_stray_responses_are_counted_and_never_become_categories(tmp_path):
    odd = TRIALS.head(5).assign(response=[None, "None", "space", "space", "a"])
    pd.concat([TRIALS, odd]).to_csv(tmp_path / "odd.csv")
    done = percat_command(
        "fit", "odd.csv", "--dims", "x,y", "--model", "gcm,guessing", "--out", "o", cwd=tmp_path
    )
    assert "Left out 2 rows: no response" in done.stdout
    assert "Left out 2 rows: response 'space' is not a category" in done.stdout
    fits = pd.read_csv(tmp_path / "o/fits.csv")
    assert fits["n_trials"].tolist() == [len(TRIALS) + 1] * 2
    assert list(fits.filter(regex="^bias")) == ["bias_A", "bias_B"]
    assert "is not a category" in (tmp_path / "o/report.html").read_text(encoding="utf-8")


def test_an_exemplar_that_was_never_answered_is_still_an_exemplar():
    trials = TRIALS.assign(response=TRIALS["response"].mask(TRIALS["stimulus"] == "s5"))
    pd.testing.assert_frame_equal(fitted(trials), fitted(trials, stimuli=TABLE), atol=1e-4)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            'x,response\n"1,250",A\n2,B\n',
            "row 2, column x: the comma in 1,250 could mark thousands",
        ),
        ("x;response;count\n0,5;A;1.200\n2;B;7\n", "row 2, column count: the point in 1.200 could"),
        ("x,response\n1,5,A\n2,B\n", "row 2: 3 cells under 2 headers"),
        ("x,response\n1,A\n\n2 cm,B\n", "row 4, column x: '2 cm' is not a number"),
        ("x,response\n1,A\n,B\n", "row 3, column x: the cell is empty"),
        ("x,response\n1,A\ninf,B\n", "row 3, column x: the value is infinite"),
        ("x,response,count\n1,A,-2\n2,B,1\n", "row 2, column count: the count is negative"),
        ("x,Response,response\n1,A,B\n", "two columns are called response"),
        ("x,respnse\n1,A\n", "no column response. Did you mean respnse"),
        ("x,response,participant\n1,A,p\n2,B,\n", "row 3, column participant: the cell is empty"),
        ('x,response\n1,A\n2,"B\n3,A\n4,B\n', "unclosed quotation mark"),
    ],
)
def test_ambiguous_files_are_refused_with_the_place(tmp_path, text, message):
    (tmp_path / "mine.csv").write_text(text)
    with pytest.raises(percat.PercatError, match=f"mine.csv.*{message}"):
        percat.fit(tmp_path / "mine.csv", "linear", dims="x")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"stimuli": TABLE.iloc[1:]}, "column stimulus: 's0' is not in the table of stimuli"),
        ({"stimuli": pd.concat([TABLE, TABLE])}, "s0 is listed twice"),
        (
            {"stimuli": TABLE.assign(y=[*"012345678901234", "l"])},
            "row 16, column y: 'l' is not a number",
        ),
        ({"set": {}}, "gcm needs the stimuli's coordinates"),
        ({"dims": "x,y", "where": {"stimulus": "s99"}}, "No row matches"),
        ({"dims": "x,y", "taught": {"category": "A"}, "categories": "A,B"}, "B has none"),
        ({"dims": "x,y", "set": {"gama": 2}}, "Did you mean gamma"),
        ({"dims": "x,y", "set": {"w_x": 0.7, "w_y": 0.7}}, "must sum to 1"),
        ({"dims": "x,y", "columns": {"respons": "x"}}, "Did you mean response"),
    ],
)
def test_requests_that_cannot_be_met(options, message):
    with pytest.raises(percat.PercatError, match=message):
        fitted(TRIALS, **options)


def test_input_past_the_limits_is_refused(tmp_path):
    (tmp_path / "long.csv").write_text("response\n" + "A\n" * (reading.MAX_ROWS + 1))
    with pytest.raises(percat.PercatError, match="more than 5,000,000 rows"):
        percat.fit(tmp_path / "long.csv", "guessing")
    with (tmp_path / "huge.csv").open("wb") as sparse:
        sparse.truncate(reading.MAX_FILE_BYTES + 1)
    with pytest.raises(percat.PercatError, match=r"over 500 MB"):
        percat.fit(tmp_path / "huge.csv", "guessing")
    unique = pd.DataFrame({"x": range(8000), "category": list("AB") * 4000, "response": "A"})
    with pytest.raises(percat.PercatError, match=r"more than 30,000,000 pairs"):
        percat.fit(unique, "gcm", dims="x")


def test_jspsych_export_with_other_trials_between(tmp_path):
    trials = [{"trial_type": "survey-text", "response": {"age": "20"}, "rt": 5000}]
    for key in ["f", "j", "f", None]:
        trials += [
            {"task": "fixation", "response": None},
            {"task": "sort", "response": key, "rt": 400},
        ]
    (tmp_path / "run.json").write_text(json.dumps(trials))
    results = percat.fit(tmp_path / "run.json", "guessing", where={"task": "sort"})
    assert results["fits"].loc[0, "bias_f"] == pytest.approx(2 / 3, abs=1e-4)
    assert results["left_out"]["rows"].tolist() == [5, 1]


@pytest.mark.parametrize(
    ("name", "options", "n_people", "expected", "median_rt"),
    [
        (
            "gorilla_colour_similarity",
            ["--column", "participant=Participant Private ID", "--column", "rt=Reaction Time"],
            43,
            dict(zip("1234567", [395, 165, 139, 143, 163, 176, 102], strict=True)),
            475.0,
        ),
        (
            "opensesame_face_prototypes",
            [
                "--column",
                "response=response_facetest_response",
                "--column",
                "participant=subject_nr",
                "--column",
                "rt=response_time_facetest_response",
                "--where",
                "phase=test",
            ],
            1,
            dict(zip("234567", [1, 7, 4, 4, 6, 2], strict=True)),
            484.5,
        ),
        (
            "pavlovia_grammar_recognition",
            [
                "--column",
                "response=Partz_no_partm.keys",
                "--column",
                "rt=Partz_no_partm.rt",
                "--where",
                "test!=",
            ],
            1,
            {"m": 25, "z": 71},
            0.878,
        ),
    ],
)
def test_real_exports_give_their_true_counts(
    tmp_path, name, options, n_people, expected, median_rt
):
    path = shared("data/exports", name, "data.csv")
    done = percat_command(
        "fit", path, "--model", "guessing", "--predictions", *options, "--out", tmp_path
    )
    assert done.returncode == 0, done.stderr
    found = pd.read_csv(tmp_path / "predictions.csv").filter(regex="^n_").sum()
    assert {column[2:]: n for column, n in found.items()} == expected
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert (f"from {n_people} participant" in page) == (n_people > 1)
    stated = re.search(r"median response time is ([\d.]+\d)", page)[1]
    assert float(stated) == pytest.approx(median_rt, rel=1e-4)
