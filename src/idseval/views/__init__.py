"""The terminal, the page and the exports. Every view is drawn from a result and computes nothing."""
