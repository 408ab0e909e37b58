"""Each command as a Python function. Only here do the experiment and the analysis meet."""

import os
from typing import TypeAlias

PathLike: TypeAlias = str | os.PathLike[str]
DATA = "participants_data"
