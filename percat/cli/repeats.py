"""An option that takes one value is refused if it is given twice, in every command."""

from collections import Counter
from typing import Any

from typer.core import TyperGroup

from percat.errors import PercatError


class RefusingRepeats(TyperGroup):
    """Typer would keep the last value, and drop the others without a word."""

    # Typer's versions disagree on where the classes of contexts and commands are defined.
    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        name, command, rest = super().resolve_command(ctx, args)
        if command is not None:
            # Other mistakes are left for the real parse to report.
            lenient = command.context_class(command, resilient_parsing=True)
            _, _, given = command.make_parser(lenient).parse_args(list(rest))
            for option, times in Counter(given).items():
                if times > 1 and not (option.multiple or getattr(option, "is_flag", False)):
                    raise PercatError(
                        f"{option.opts[0]} is given {times} times, and takes one value. Keep one."
                    )
        return name, command, rest
