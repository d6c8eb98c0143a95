"""The config as typed objects, its loader and its reference page."""
