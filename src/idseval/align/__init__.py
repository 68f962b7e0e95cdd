"""Labels to classes, detectors to flows. The output is re-readable batches, one row a flow."""
