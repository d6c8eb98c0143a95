"""Tests within one study."""
