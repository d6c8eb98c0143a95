"""One module a rule: read its files, call the stages, write its files."""
