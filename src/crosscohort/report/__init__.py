"""The figures, the page and the terminal summary."""
