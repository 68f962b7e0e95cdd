"""From each kind of input to `Tallies`, where all entry points meet."""
