"""All that belongs to one paper. A study asks for these analyses under [analysis]."""
