"""Frozen results, and how they are put together from tallies. Every view is drawn from them."""
