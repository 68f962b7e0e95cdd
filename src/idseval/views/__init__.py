"""Terminal, JSON and HTML. Every view is drawn from a result and computes nothing."""
