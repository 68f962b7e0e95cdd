"""Intervals and tests: pure functions of tallies. Resampling is seeded."""
