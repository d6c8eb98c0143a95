"""From a file's content to a study: labels, scale and genes."""
