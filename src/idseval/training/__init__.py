"""A labelled table in memory: its features, its audit, its splits, and the models that are trained on it."""
