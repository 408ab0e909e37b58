"""Files that only their own program opens: what each is, and how to get a table out of it."""

from pathlib import Path

from percat.tables.text import NotDataError

_E_PRIME = (
    "In E-DataAid, open the run's .edat file, or several joined with E-Merge, and use "
    "File > Export to save it as tab-separated text."
)
_BY_SUFFIXES = {
    ".mat": "a MATLAB file. In MATLAB, load it and save its table with "
    "writetable(trials, 'trials.csv').",
    ".rdata .rda": "an R workspace. In R, load() it and save its data frame with "
    'write.csv(trials, "trials.csv").',
    ".rds": 'an R object. In R, save it with write.csv(readRDS("trials.rds"), "trials.csv").',
    ".edat .edat2 .edat3 .emrg .emrg2 .emrg3": f"an E-Prime data file. {_E_PRIME}",
    ".psydat": "PsychoPy's own copy of a run. Use the CSV that it saved beside it.",
    ".sav .zsav": "an SPSS file. In SPSS, save it with File > Export > CSV Data.",
    ".dta": "a Stata file. In Stata, save it with: export delimited trials.csv",
    ".ods .numbers .xlsb": "a spreadsheet that is not xlsx. Open it, and save it as xlsx or CSV.",
    ".zip .gz .7z": "an archive. Unpack it, and give the files that are inside.",
}
_BY_SUFFIX = {suffix: what for names, what in _BY_SUFFIXES.items() for suffix in names.split()}
_E_PRIME_LOG = "*** Header Start ***"
_BY_START = {
    b"MATLAB ": _BY_SUFFIX[".mat"],
    b"RDX2": _BY_SUFFIX[".rdata"],
    b"RDX3": _BY_SUFFIX[".rdata"],
    b"\xd0\xcf\x11\xe0": "an old Excel workbook, or one with a password. Open it, and save it as "
    "xlsx or CSV with no password.",
    **{
        mark + _E_PRIME_LOG.encode(encoding): f"an E-Prime log, not a table. {_E_PRIME}"
        for mark, encoding in (
            (b"", "utf-8"),
            (b"\xef\xbb\xbf", "utf-8"),
            (b"\xff\xfe", "utf-16le"),
        )
    },
}
SUFFIXES = frozenset(_BY_SUFFIX)


def refuse_foreign(path: Path, start: bytes) -> None:
    """`start` is the file's first bytes."""
    known = (what for mark, what in _BY_START.items() if start.startswith(mark))
    if what := _BY_SUFFIX.get(path.suffix.lower()) or next(known, ""):
        raise NotDataError(f"{path}: this is {what}")
