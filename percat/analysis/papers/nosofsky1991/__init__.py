"""Nosofsky (1991): its analyses, and its printed data. The tables here are facts from it."""
