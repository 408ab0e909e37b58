"""From a model's parameters and a user's settings to the numbers that a search moves."""
