"""Downloads, and one reader for each format."""
