"""An analysis that the report lacks, from the trial files: accuracy by block and condition."""

import tempfile

import percat

with tempfile.TemporaryDirectory() as folder:
    percat.simulate("nosofsky1991-exp1", 20, data=folder)
    # For real sessions, give "participants_data".
    training = percat.read_trials(folder, where={"phase": "training"})

anova = percat.mixed_anova(
    training,
    dv="correct",
    subject="session",
    within=["block"],
    between=["condition"],
)
print("Simulated data", anova[["effect", "df1", "df2", "F", "p", "p_gg"]], sep="\n\n")
