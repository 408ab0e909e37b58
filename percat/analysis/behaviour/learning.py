"""Accuracy over the course of training."""

from dataclasses import dataclass

import pandas as pd

from percat.analysis.behaviour.means import mean_and_error


@dataclass(frozen=True)
class Learning:
    """`curves` has a row for each condition, part and block, and `overall` one for each block."""

    curves: pd.DataFrame
    overall: pd.DataFrame
    chance: float
    some_stopped_early: bool


def training_trials(table: pd.DataFrame) -> pd.DataFrame:
    return table[(table["phase"] == "training") & table["correct"].notna()]


def learning(table: pd.DataFrame, n_categories: int) -> Learning | None:
    training = training_trials(table)
    if training.empty:
        return None
    # Blocks are counted afresh in each phase, and a part may have several training phases.
    by_learner = training.groupby(["participant", "part"], sort=False)
    new_block = by_learner["block"].diff().ne(0) | by_learner["trial"].diff().ne(1)
    training = training.assign(
        block=new_block.groupby([training["participant"], training["part"]]).cumsum()
    )
    curves = mean_and_error(training, ["condition", "part", "block"], "correct")
    return Learning(
        curves,
        training.groupby("block")["correct"].mean().reset_index(),
        1 / n_categories,
        bool(curves.groupby(["condition", "part"])["n"].nunique().max() > 1),
    )
