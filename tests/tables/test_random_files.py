"""Random tables, saved in random ways and then damaged. PERCAT_FUZZ=100 runs 100 times as many."""

import contextlib
import csv
import json
import os
import random

import pandas as pd
import pytest

import percat
from percat.analysis.data.reading import read_ratings
from percat.analysis.data.request import Request

EFFORT = int(os.environ.get("PERCAT_FUZZ", "1"))
PEOPLE = ["001", "01", "1", "a", "A", "NA", "None", "Ä", "Ö", "猫", "O'Neil", "P 2", "1e5", "x;y"]
LABELS = ["A", "b", "€5", "猫", "light blue", "a,b", 'the "big"', "x|y", "7", "-", "TRUE", "a\\b"]
DIMENSIONS = ["size", "Größe", "line length", "x.1", "width, cm", "hue (°)", "色"]
NOTES = ["", "", "ok", 'said "no", twice', "a;b;c;d;e;f", "two\nlines", "it's", "tab\there", '5"']
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1252"]


def random_trials(rng):
    people, labels = rng.sample(PEOPLE, rng.randint(1, 4)), rng.sample(LABELS, rng.randint(2, 3))
    dimension, rows = rng.choice(DIMENSIONS), []
    for person in people:
        for trial in range(rng.randint(3, 8)):
            rows.append(
                {
                    "participant": person,
                    dimension: round(rng.uniform(-50, 50), rng.randint(0, 2)),
                    "category": labels[trial % len(labels)],
                    "response": labels[trial % len(labels)] if trial < 3 else rng.choice(labels),
                    "rt": rng.randint(200, 3000),
                    "note": rng.choice(NOTES),
                }
            )
    columns = rng.sample(list(rows[0]), len(rows[0]))
    return pd.DataFrame(rows)[columns], dimension


def save_delimited(rng, trials, path):
    """Gives the --header that the file needs."""
    delimiter, decimal = rng.choice([",.", ";,", ";.", "\t.", "\t,", "|.", " .", ",,"])
    has_header = rng.random() < 0.8
    line_end = rng.choice(["\n", "\r\n"])
    if delimiter == " ":
        trials = trials.assign(note=trials["note"].replace({"": "NA", "tab\there": "tab"}))
    # With no header to go by, a cell that holds another separator has to be quoted.
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]) if has_header else csv.QUOTE_ALL
    text = trials.rename(columns=rng.choice([str, str.title])).to_csv(
        sep=delimiter,
        decimal=decimal,
        header=has_header,
        index=False,
        quoting=quoting,
        lineterminator=line_end,
    )
    title = rng.choice(["", "", "My study, 2 May; room 3" + line_end * 2]) if has_header else ""
    text = title + text + line_end * rng.randint(0, 2)
    encoding = rng.choice(ENCODINGS)
    if encoding == "cp1252" and text.encode(encoding, "ignore").decode(encoding) != text:
        encoding = "utf-8"
    path.write_bytes(text.encode(encoding))
    return [] if has_header else list(trials)


def save(rng, trials, folder):
    kind = rng.choice([".csv"] * 6 + [".txt", ".TSV", ".json", ".jsonl", ".xlsx"])
    path, header = folder / f"trials{kind}", []
    if kind == ".xlsx":
        trials.to_excel(path, index=False, startrow=rng.randint(0, 2), startcol=rng.randint(0, 1))
    elif kind.startswith(".json"):
        records, as_ascii = trials.to_dict("records"), rng.random() < 0.5
        lines = [records] if kind == ".json" else records
        text = "\n".join(json.dumps(line, ensure_ascii=as_ascii) for line in lines)
        path.write_text(text, encoding="utf-8")
    else:
        header = save_delimited(rng, trials, path)
    return path, header


@pytest.mark.parametrize("batch", range(4))
def test_any_ordinary_dialect_gives_the_same_trials(tmp_path, batch):
    for case in range(60 * EFFORT):
        rng = random.Random(f"{batch} {case}")
        trials, dimension = random_trials(rng)
        path, header = save(rng, trials, tmp_path)
        found = percat.read_trials(path, dims=[dimension], header=header)
        for column in ("participant", "category", "response", "rt", dimension):
            assert found[column].tolist() == trials[column].tolist(), (case, path.read_bytes())


DAMAGE = [
    *(bytes([byte]) for byte in b"\"',;\t \n\r\\[]{}:-.0\0\xff\xe9"),
    b"1e999",
    b"NA",
    b"\\ud83d",
]
RATINGS = [
    b",a,b,c,d\na,9,1,2,3\nb,1,9,4,5\nc,2,4,9,6\nd,3,5,6,9\n",
    b"a 9\nb 1 9\nc 2 4 9\nd 3 5 6 9\n",
    b"9;1,5;2\n1,5;9;4\n2;4;9\n",
    b"item1,item2,dissimilarity\na,b,1\na,c,2\nb,c,3\n",
]


def damaged(rng, content):
    content = bytearray(content)
    for _ in range(rng.choice([1, 1, 2, 3, 10])):
        at = rng.randint(0, len(content))
        end = rng.choice([at, at, at + 1, at + 1, at + rng.randint(2, 30), len(content)])
        content[at:end] = rng.choice([b"", rng.choice(DAMAGE), rng.choice(DAMAGE)])
    return bytes(content)


@pytest.mark.parametrize("batch", range(2))
def test_damaged_files_give_a_message_and_no_traceback(tmp_path, batch):
    messages = []
    for case in range(100 * EFFORT):
        rng = random.Random(f"damaged {batch} {case}")
        trials, dimension = random_trials(rng)
        path, header = save(rng, trials, tmp_path)
        path.write_bytes(damaged(rng, path.read_bytes()))
        try:
            percat.read_trials(path, dims=[dimension], header=header)
        except percat.PercatError as error:
            messages.append(str(error))
        (tmp_path / "ratings.csv").write_bytes(damaged(rng, rng.choice(RATINGS)))
        with contextlib.suppress(percat.PercatError):
            read_ratings(tmp_path / "ratings.csv", Request())
    assert 0 < len(messages) < 100 * EFFORT
