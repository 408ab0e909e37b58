"""Models that map a fixed set of exemplars, or a bound, to log odds."""
