"""Find the genes that differ in a disease across expression studies."""
