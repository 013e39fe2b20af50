"""A real call that is tried step by step, to find what is wrong with a new installation."""
