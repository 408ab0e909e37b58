"""Trials, the one form of data inside analysis: where they come from, and their counts."""
