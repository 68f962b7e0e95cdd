"""The public functions. They drive the layers, from reading to views."""
