"""The split into learners and the rest."""

import pandas as pd

from percat.analysis.behaviour.learning import training_trials


def learners(table: pd.DataFrame) -> pd.DataFrame:
    """Those above their condition's median in the second half of training."""
    training = training_trials(table)
    by_learner = training.groupby(["participant", "part"], sort=False)
    late = training[by_learner.cumcount() >= by_learner["trial"].transform("size") // 2]
    people = late.groupby(["participant", "condition"], sort=False).agg(
        second_half_accuracy=("correct", "mean"), timeouts=("timed_out", "sum")
    )
    accuracy = people["second_half_accuracy"]
    median = accuracy.groupby(level="condition").transform("median")
    return people.assign(learner=accuracy > median + 1e-12).reset_index()


def learner_summary(people: pd.DataFrame) -> pd.DataFrame:
    """For each condition: how many are learners, and both halves' accuracy."""
    accuracy, learner = people["second_half_accuracy"], people["learner"]
    halves = people.assign(of_learners=accuracy.where(learner), of_others=accuracy.mask(learner))
    summary = halves.groupby("condition", sort=False).agg(
        n=("learner", "size"),
        n_learners=("learner", "sum"),
        accuracy_of_learners=("of_learners", "mean"),
        accuracy_of_others=("of_others", "mean"),
        timeouts=("timeouts", "sum"),
    )
    return summary.reset_index()
