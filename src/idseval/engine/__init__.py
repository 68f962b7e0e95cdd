"""Where work runs: threads, memory, spill files and clusters. Knows nothing of detectors."""
