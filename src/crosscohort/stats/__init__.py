"""Numerics shared by the stages. They take arrays and know nothing of studies."""
