"""Programs that write a quotation mark inside a cell in a way of their own.

Each repair turns such text into ordinary CSV, in which that mark is doubled.
"""

import re


def _after_backslash(text: str, delimiter: str) -> str:
    r"""OpenSesame writes \", and leaves a backslash alone, as at the end of "E:\"."""
    return re.sub(rf'\\"(?!{re.escape(delimiter)}"|[\r\n]|\Z)', '""', text)


def _left_as_typed(text: str, delimiter: str) -> str:
    """PsychoPy wraps a cell that holds a comma, and leaves the marks inside it as they are."""
    ends = rf"{re.escape(delimiter)}\r\n"
    # Marks inside a cell come in pairs, which tells them from the one that closes it.
    wrapped = r'"(?P<inside>(?:[^"]++|"[^"\r\n]*+"){0,2000}?)"'
    unwrapped = rf'(?:"[^"{ends}]*+"[^"{ends}]*+)++'

    def doubled(cell: re.Match[str]) -> str:
        content = cell[0] if cell["inside"] is None else cell["inside"]
        return '"' + content.replace('"', '""') + '"'

    return re.sub(rf"(?<![^{ends}])(?:{wrapped}|{unwrapped})(?![^{ends}])", doubled, text)


REPAIRS = (_after_backslash, _left_as_typed)
