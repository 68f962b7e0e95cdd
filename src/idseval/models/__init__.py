"""Baseline models: splits, encoding, training and decisions. Only `baseline` imports this."""
