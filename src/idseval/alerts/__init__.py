"""Alert logs: their formats and clocks, and how alerts meet flows or attack windows."""
