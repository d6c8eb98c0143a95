"""Checks of arrays and of repeated samples."""
