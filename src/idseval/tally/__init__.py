"""The only code that loops over rows. Each tally is built from a batch and merges with another."""
