"""What the Snakefile needs: each job's files and task. Imports stay light."""
