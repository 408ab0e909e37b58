"""List the built-in studies."""

from percat.study import builtin_names, load_study


def studies() -> dict[str, str]:
    """The built-in studies' names and titles."""
    return {name: load_study(name).cells[0].design.title for name in builtin_names()}
