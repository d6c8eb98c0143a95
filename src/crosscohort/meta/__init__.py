"""Ways to combine the studies' test results."""
