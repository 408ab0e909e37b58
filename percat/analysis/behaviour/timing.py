"""How well the display kept time, and how size was set."""

from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True)
class Timing:
    by_participant: pd.DataFrame
    n_timed: int
    n_off: int
    median_miss_ms: float
    n_uncalibrated: int

    @property
    def summary(self) -> pd.DataFrame:
        row = {
            "timed_trials": self.n_timed,
            "trials_a_frame_off": self.n_off,
            "median_miss_ms": self.median_miss_ms,
            "uncalibrated_sessions": self.n_uncalibrated,
        }
        return pd.DataFrame([row])


def timing(table: pd.DataFrame) -> Timing | None:
    """None if no trial was shown on a screen."""
    shown = table[table["frame_ms"].notna()]
    if shown.empty:
        return None
    timed = shown[shown["timing_error_ms"].notna() & (shown["interrupted"] == 0)]
    miss_ms = timed["timing_error_ms"].abs()
    # The nearest frame is never more than half a frame away.
    off = miss_ms > 0.75 * timed["frame_ms"]
    people = shown.groupby("participant", sort=False)
    by_participant = pd.DataFrame(
        {
            "frame_ms": people["frame_ms"].median(),
            "timed_trials": timed.groupby("participant").size(),
            "trials_a_frame_off": off.groupby(timed["participant"]).sum(),
            "largest_miss_ms": miss_ms.groupby(timed["participant"]).max(),
            "interrupted": people["interrupted"].sum().astype(int),
            "calibration": people["calibration"].agg(lambda words: ", ".join(words.unique())),
            "input": people["input"].agg(lambda words: ", ".join(filter(None, words.unique()))),
        }
    )
    return Timing(
        by_participant.reset_index(),
        len(timed),
        int(off.sum()),
        float(miss_ms.median()) if len(timed) else float("nan"),
        int(by_participant["calibration"].str.contains("uncalibrated").sum()),
    )
