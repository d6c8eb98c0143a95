"""Ways to put the studies' samples into one matrix."""
