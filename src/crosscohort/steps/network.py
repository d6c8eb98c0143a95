"""Find the hubs among the findings, and write their network for Cytoscape."""

from pathlib import Path

import networkx as nx
import polars as pl

from crosscohort.errors import concerning
from crosscohort.files import replacing
from crosscohort.interpret.hubs import graph_of, hubs, links_among
from crosscohort.prepare.naming import label
from crosscohort.report.network import chapter
from crosscohort.sources.network import read_edges
from crosscohort.steps.annotation import gene_index
from crosscohort.steps.interpretation_tasks import NetworkTask
from crosscohort.steps.interpreting import headline
from crosscohort.steps.job import Files
from crosscohort.steps.tables import write_tsv


def run(task: NetworkTask, inputs: Files, outputs: Files) -> None:
    tested, found = headline(inputs, task.methods.outcome, task.significance)
    path = Path(task.settings.path)
    with concerning("network"):
        edges = read_edges(path, task.settings.columns)
        with concerning(path):
            graph = graph_of(edges, tested, gene_index(task.naming))
    table = hubs(graph, found, task.methods.adjust)
    write_tsv(table, outputs["hubs"])
    write_tsv(pl.DataFrame({"name": graph.unknown}, {"name": pl.String}), outputs["unknown"])
    write_graphml(table, links_among(graph, table["gene"]), outputs["graphml"])
    chapter(graph, table, found.height, task.significance.fdr, outputs["chapter"]).write(
        outputs["chapter"]
    )


def write_graphml(nodes: pl.DataFrame, edges: list[tuple[str, str]], path: Path) -> None:
    """Every column of `nodes` becomes an attribute. Cytoscape labels a node by its `name`."""
    # XML has no way to write most control characters.
    safe = nodes.with_columns(name=label()).with_columns(
        pl.col(pl.String).str.replace_all(r"\p{C}", " ")
    )
    ids, graph = dict(zip(nodes["gene"], safe["gene"], strict=True)), nx.Graph()
    graph.add_nodes_from(
        (row["gene"], {key: value for key, value in row.items() if value is not None})
        for row in safe.rows(named=True)
    )
    graph.add_edges_from((ids[first], ids[second]) for first, second in edges)
    with replacing(path) as temporary:
        nx.write_graphml_xml(graph, temporary, named_key_ids=True)
