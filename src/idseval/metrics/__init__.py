"""Metrics and costs: pure functions of tallies."""
