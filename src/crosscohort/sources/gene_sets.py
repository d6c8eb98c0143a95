"""Read gene sets in the GMT format: a name, a description, then the genes, separated by tabs."""

from pathlib import Path

from crosscohort.errors import InputError
from crosscohort.sources.delimited import opened_table
from crosscohort.sources.opening import decode


def read_gene_sets(path: Path) -> dict[str, set[str]]:
    """Each set's symbols or IDs, in upper case."""
    with opened_table(path) as stream:
        rows = ([cell.strip(' "\r\n') for cell in decode(line).split("\t")] for line in stream)
        sets = {row[0]: {gene.upper() for gene in row[2:] if gene} for row in rows if any(row[2:])}
        if not sets:
            raise InputError("it holds no gene set. Give a GMT file, with tabs between the fields.")
    return sets
