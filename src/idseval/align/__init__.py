"""Choose columns, join tables, and account for every row. The output is batches, one row a flow."""
