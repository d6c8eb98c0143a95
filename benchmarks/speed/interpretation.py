"""Gene sets, hypotheses, hubs, patterns and planning."""

from dataclasses import replace
from functools import cached_property, partial

import networkx as nx
import numpy as np
import polars as pl

from benchmarks.speed.inputs import Many, filled
from benchmarks.speed.jobs import Job
from benchmarks.speed.timing import Operation, Way
from crosscohort.analysis import analyse
from crosscohort.design import Design
from crosscohort.interpret import gene_sets, hubs, patterns
from crosscohort.interpret.hypotheses import check_hypotheses
from crosscohort.interpret.power import outlook
from crosscohort.sources.network import read_edges
from crosscohort.steps.network import write_graphml

SETS, EDGES, FOUND = 2000, 200_000, 1000


class Findings(Many):
    """The studies, with gene sets, a network and a list of findings made up for their genes."""

    def __init__(self, studies, folder):
        super().__init__(studies)
        self.folder = folder

    known = property(lambda self: self.summaries.genes)
    first = property(lambda self: filled(self.studies[0].values))
    case = property(lambda self: self.studies[0].design.case)
    one = cached_property(lambda self: analyse(self.studies[:1], meta=[]).summaries)
    sets = cached_property(lambda self: gene_sets.Sets.of({"c": self.lists}, self.known))
    own_sets = cached_property(lambda self: gene_sets.Sets.of({"c": self.lists}, self.one.genes))
    graph = cached_property(lambda self: hubs.graph_of(read_edges(self.edges), self.known))
    nodes = cached_property(lambda self: hubs.hubs(self.graph, self.found))
    links = cached_property(lambda self: hubs.links_among(self.graph, self.found["gene"]))
    top = property(lambda self: self.filled[:FOUND])

    @cached_property
    def lists(self):
        names, sizes = self.studies[0].genes["gene"], np.geomspace(10, 500, SETS).astype(int)
        return {f"s{n}": names.sample(size, seed=n).to_list() for n, size in enumerate(sizes)}

    @cached_property
    def found(self):
        genes = self.known.filter(pl.col("gene").is_in(self.shared[:FOUND].implode()))
        return genes.with_columns(direction=np.array(["up", "down"])[np.arange(genes.height) % 2])

    @cached_property
    def gmt(self):
        lines = ("\t".join([name, "", *genes]) + "\n" for name, genes in self.lists.items())
        (self.folder / "sets.gmt").write_text("".join(lines))
        return self.folder / "sets.gmt"

    @cached_property
    def universe(self):
        self.studies[0].genes["gene"].to_frame().write_csv(self.folder / "genes.csv")
        return self.folder / "genes.csv"

    @cached_property
    def edges(self):
        names = self.studies[0].genes["gene"]
        ends = (names.len() * np.random.default_rng(1).random((2, EDGES)) ** 2).astype(int)
        pl.DataFrame({"a": names[ends[0]], "b": names[ends[1]]}).write_csv(self.folder / "ppi.csv")
        return self.folder / "ppi.csv"

    @cached_property
    def set_tests(self):
        each = gene_sets.in_each_study(self.summaries, self.sets, ["competitive"])
        return each.filter(pl.col("set").is_in(list(self.lists)[:200]))

    def _under(self, design, genes):
        studies = self.head(genes).studies
        return analyse([replace(s, design=design(len(s.samples))) for s in studies], meta=[])

    @cached_property
    def patients(self):
        rng = np.random.default_rng(1)

        def design(size):
            return Design(time=rng.integers(1, 300, size) * 1.0, event=np.arange(size) % 5 < 3)

        return self._under(design, 20).summaries

    @cached_property
    def courses(self):
        return self._under(lambda size: Design(time=np.arange(size) % 5.0), 3000).summaries

    few_genes = property(lambda self: self.head(20).filled)
    many_genes = property(lambda self: self.head(3000).filled)


def _hypotheses(patients):
    names = patients.genes["gene"].to_list()
    return check_hypotheses(patients, names, {}, [names[:2]])


def _by_networkx(nodes, links, folder):
    made = nx.Graph(links)
    made.add_nodes_from((row["gene"], row) for row in nodes.rows(named=True))
    nx.write_graphml_xml(made, folder / "n.graphml")


def _in_one(test, one, own_sets):
    return gene_sets.in_each_study(one, own_sets, [test])


_WITH_SETS = """y <- first; rownames(y) <- read.csv(universe)[[1]]; design <- cbind(1, case)
lines <- strsplit(readLines(gmt), "\\t")
members <- setNames(lapply(lines, `[`, -(1:2)), sapply(lines, `[`, 1))
index <- ids2indices(members, rownames(y))
pairs <- data.frame(unlist(members), rep(names(members), lengths(members)))
hits <- rownames(y)[1:1000]
# timed
"""
_OVER_REPRESENTED = """kegga(
  list(any = hits, up = hits[1:500], down = hits[501:1000]), universe = rownames(y),
  gene.pathway = pairs, pathway.names = data.frame(names(members), names(members)))"""
_HYPOTHESES = """tables <- lapply(split(seq_along(batch), batch), function(own) data.frame(
  time = sample(300, length(own), TRUE), event = seq_along(own) %% 5 < 3,
  scale(t(few_genes[, own]))))
# timed
for (term in c(paste0("X", 1:20), "X1 * X2")) {
  each <- sapply(tables, function(d) {
    model <- as.formula(paste("Surv(time, event) ~", term))
    d$side <- interaction(lapply(d[all.vars(model)[-(1:2)]], function(z) z > median(z)))
    survfit(Surv(time, event) ~ side, d)
    tail(coef(summary(coxph(model, d))), 1)[c(1, 3)]
  })
  metafor::rma(each[1, ], sei = each[2, ], method = "DL", test = "adhoc")
}"""
_HUBS = """hits <- read.csv(universe)[[1]][1:1000]
# timed
net <- igraph::simplify(igraph::graph_from_data_frame(read.csv(edges), directed = FALSE))
inner <- igraph::induced_subgraph(net, intersect(hits, igraph::V(net)$name))
phyper(igraph::degree(inner) - 1, 999, 19000, igraph::degree(net, igraph::V(inner)$name), FALSE)"""
_COURSES = """fitted <- do.call(cbind, lapply(split(seq_along(batch), batch), function(own) {
  spline <- splines::ns(seq_along(own) %% 5, 3)
  fit <- lmFit(t(scale(t(many_genes[, own]))), cbind(1, spline))
  curves <- fit$coefficients[, -1] %*% t(spline[1:5, ])
  curves - rowMeans(curves)
}))
kmeans(na.omit(fitted / sqrt(rowMeans(fitted^2))), 6, iter.max = 300, nstart = 10)"""
_SETS = Job("gene_sets", lambda gmt: {"gene_sets": {"collections": [str(gmt)]}})
_NETWORK = Job("network", lambda edges: {"network": {"edges": str(edges)}})

INTERPRETATION = [
    Operation(
        "match 2,000 sets to genes",
        lambda lists, known: gene_sets.Sets.of({"c": lists}, known),
        [Way("limma", _WITH_SETS + "ids2indices(members, rownames(y))")],
        _SETS,
    ),
    Operation(
        "competitive set test, one study",
        partial(_in_one, "competitive"),
        [Way("`camera`", _WITH_SETS + "camera(y, index, design, inter.gene.cor = NA)")],
        _SETS,
    ),
    Operation(
        "self-contained set test, one study",
        partial(_in_one, "self-contained"),
        [Way("`fry`, with its mixed test", _WITH_SETS + "fry(y, index[1:50 * 40], design)", 0, 40)],
        _SETS,
    ),
    Operation(
        "over-representation, with the matching",
        lambda known, found, lists: gene_sets.over_representation(
            known, found, gene_sets.Sets.of({"c": lists}, known)
        ),
        [Way("`kegga`", _WITH_SETS + _OVER_REPRESENTED)],
        _SETS,
    ),
    Operation(
        "pool 200 sets",
        lambda set_tests: gene_sets.pooled(set_tests),
        [Way("metafor", 'for (i in 1:200) metafor::rma(g[i, ], v[i, ], method = "DL")')],
        _SETS,
    ),
    Operation(
        "21 hypotheses, with curves",
        _hypotheses,
        [Way("survival and metafor", _HYPOTHESES)],
        Job(
            "hypotheses",
            lambda shared: {"outcome": "survival", "hypotheses": {"genes": shared[:21].to_list()}},
        ),
    ),
    Operation(
        "hubs, from a file of 200,000 edges",
        lambda edges, known, found: hubs.hubs(hubs.graph_of(read_edges(edges), known), found),
        [Way("igraph", _HUBS)],
        _NETWORK,
    ),
    Operation(
        "GraphML",
        lambda nodes, links, folder: write_graphml(nodes, links, folder / "n.graphml"),
        [Way("networkx, which it calls", _by_networkx)],
        _NETWORK,
    ),
    Operation(
        "cluster 1,000 genes",
        lambda summaries, found: patterns.heatmap(summaries, found),
        [Way("`hclust`", 'hclust(as.dist(1 - cor(t(top))), "average")')],
        Job("patterns", {"patterns": {"heatmap": FOUND}}),
    ),
    Operation(
        "cluster 3,000 time courses",
        lambda courses: patterns.courses(courses, courses.genes, 6),
        [Way("`lmFit` and `kmeans`", _COURSES)],
    ),
    Operation(
        "planning",
        lambda summaries: outlook(summaries),
        job=Job("planning", {"planning": {"power": 0.8}}),
    ),
]
