"""From tallies to a result: intervals, comparisons, findings, the verdict and the gates."""
