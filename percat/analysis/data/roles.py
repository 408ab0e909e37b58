"""Which column of a table plays which role, when a user's names and percat's are the same."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from percat.analysis.data.request import Request
from percat.analysis.data.sources import read_columns
from percat.analysis.data.stimulus_table import StimulusTable
from percat.analysis.data.trials import PARTICIPANT, FileRead
from percat.errors import PercatError
from percat.names import headers_beside
from percat.tables import Source, Table
from percat.tables.table import header_key

# A column cannot be one of these and a dimension too.
_NEVER_A_DIMENSION = (PARTICIPANT, "response", "category", "feedback")
_COUNT_BESIDE_COUNT = "number_of_responses"


@dataclass(frozen=True)
class Roles:
    """How to read a table of trials.

    Attributes
    ----------
    headers
        As --column, with "" for each role whose usual column has been given another use.
    optional
        More of the same, for roles whose column the table may lack.
    needed
        The columns that the table must have.
    dimensions
        For each dimension that the trials hold, the name that it is read under.
    count
        The name that counts of responses are read under, or None if there are none to look for.
    """

    headers: dict[str, str]
    optional: dict[str, str]
    needed: list[str]
    dimensions: dict[str, str]
    count: str | None

    @classmethod
    def of(cls, request: Request, listing: StimulusTable | None) -> "Roles":
        headers = dict(request.columns)
        dims = request.dims if listing is None else []
        needed = ["response", *request.grouping, *request.filtered]
        optional = {}
        if listing:
            needed.append("stimulus")
            headers.pop("frequency", None)
            header = headers.get("category", "")
            is_listed = listing.headers.get("category") == header
            # If the table of stimuli has that column, the trials need not.
            if is_listed and "category" not in map(header_key, needed):
                optional["category"] = headers.pop("category")

        dimensions = headers_beside(_NEVER_A_DIMENSION, dims, "dimension")
        for name, read_as in dimensions.items():
            if read_as != name:
                headers.setdefault(read_as, name)
                headers.setdefault(header_key(name), "")
        if headers.get("response") == "":
            raise PercatError(
                "Another column must hold the responses. Name it: --column response=HEADER"
            )
        # What people chose is not also what they were taught.
        if (chosen := header_key(headers.get("response", ""))) in ("category", "feedback"):
            headers.setdefault(chosen, "")

        count: str | None = "count"
        if "count" in map(header_key, [*dims, *request.grouping]):
            count = None
            if header := headers.pop("count", ""):
                count = _COUNT_BESIDE_COUNT
                headers[count] = header
                needed.append(count)
        elif "count" not in headers and "count" in map(header_key, headers.values()):
            count = None
        elif headers.get("count") == "" and "count" in map(header_key, request.filtered):
            # It is no count, but --where still needs to see it.
            count = None
            del headers["count"]
        return cls(headers, optional, [*needed, *dimensions.values()], dimensions, count)

    def read(
        self, sources: "Sequence[Source]", others: Sequence[str], request: Request
    ) -> tuple[Table, list[FileRead]]:
        """With each column under its role's name. `others` are read if the files have them."""
        renaming = replace(request, columns=self.headers)
        wanted = [*others, *self.optional.values()]
        table, files = read_columns(sources, self.needed, wanted, renaming)
        found = {
            role: table.column(header) if header in table else None
            for role, header in self.optional.items()
        }
        return table.with_columns(found), files
