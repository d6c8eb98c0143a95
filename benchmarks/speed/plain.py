"""Plain numpy and scipy versions of the methods that have no installable peer.

Each returns what it computed. Those that resample make a few draws, and are scaled up.
"""

import numpy as np
from scipy import optimize, special, stats
from sklearn.cluster import KMeans
from sklearn.feature_selection import f_classif
from sklearn.neighbors import NearestCentroid

RNG = np.random.default_rng(0)


def bootstrap_t(filled, case):
    groups = [g - g.mean(axis=1, keepdims=True) for g in (filled[:, case], filled[:, ~case])]
    drawn = ([g[:, RNG.integers(0, g.shape[1], g.shape[1])] for g in groups] for _ in range(2))
    return [(a.mean(1) - b.mean(1)) / np.sqrt(a.var(1) + b.var(1)) for a, b in drawn]


def cyber_t(filled, case):
    means, errors = [], []
    for group in (filled[:, case], filled[:, ~case]):
        n, mean, sd = group.shape[1], group.mean(axis=1), group.std(axis=1, ddof=1)
        order = np.argsort(mean)
        background = np.convolve(sd[order], np.ones(101) / 101, "same")[np.argsort(order)]
        means.append(mean)
        errors.append((10 * background**2 + (n - 1) * sd**2) / (n + 8) / n)
    return 2 * stats.t.sf(np.abs(means[0] - means[1]) / np.sqrt(sum(errors)), case.size + 16)


def best_modes(filled, case):
    return [best_mode(gene, case) for gene in filled]


def best_mode(gene, case):
    def loss(b):
        centre, spread = np.where(case, b[0], b[1]), np.exp(np.where(case, b[2], b[3]))
        return (
            np.exp(b[4]) / 29 - b[4] - stats.t.logpdf(gene, 1 + np.exp(b[4]), centre, spread).sum()
        )

    return optimize.minimize(loss, [gene.mean(), gene.mean(), 0, 0, 2]).x


def permuted_z(matrices, cases):
    return pooled_z(matrices, [np.split(RNG.permutation(c.size), [c.sum()]) for c in cases])


def resampled_z(matrices, cases):
    groups = ((np.flatnonzero(case), np.flatnonzero(~case)) for case in cases)
    return pooled_z(matrices, [[RNG.choice(each, each.size) for each in both] for both in groups])


def pooled_z(matrices, groups):
    """DerSimonian and Laird's z, from the columns of each study's two groups."""
    g = []
    for x, (first, second) in zip(matrices, groups, strict=True):
        a, b = x[:, first], x[:, second]
        g.append((a.mean(1) - b.mean(1)) / np.sqrt((a.var(1, ddof=1) + b.var(1, ddof=1)) / 2))
    g = np.array(g)
    w = 1 / (0.04 + g**2 / 200)
    q = (w * (g - np.average(g, 0, w)) ** 2).sum(axis=0)
    w = 1 / (1 / w + np.maximum(0, (q - len(g) + 1) / (w.sum(0) - (w * w).sum(0) / w.sum(0))))
    return np.average(g, 0, w) * np.sqrt(w.sum(axis=0))


def min_mcc(matrices):
    patterns = []
    for x in matrices:
        labels = RNG.permutation(x.shape[1]) % 3
        means, variances = (
            np.array([f(x[:, labels == c], axis=1) for c in range(3)]) for f in (np.mean, np.var)
        )
        means -= means.mean(axis=0)
        patterns.append(means / np.sqrt((variances + means**2).sum(axis=0)))
    return np.min([(a * b).sum(0) for n, a in enumerate(patterns) for b in patterns[:n]], axis=0)


def shuffled_genes(table, statistic, draws):
    """P-values from shuffling each study's column of ranks or votes, as the papers do."""
    null = np.sort([statistic(RNG.permuted(table, axis=0)) for _ in range(draws)], axis=None)
    return null.searchsorted(statistic(table)) / null.size


def adaptive_statistic(p):
    sums = -np.cumsum(np.log(np.sort(p, axis=1)), axis=1)
    return special.gammaincc(np.arange(1, p.shape[1] + 1), sums).min(axis=1)


def aw_fisher(p):
    null = np.sort(adaptive_statistic(RNG.random((10 * len(p), p.shape[1]))))
    return null.searchsorted(adaptive_statistic(p)) / null.size


def replicated(p, g):
    p = np.where(g > 0, p / 2, 1 - p / 2)
    return [
        stats.combine_pvalues(np.sort(q, axis=1)[:, p.shape[1] // 2 :], axis=1).pvalue
        for q in (p, 1 - p)
    ]


def conlon(g, v, count):
    def loss(b):
        kinds = [stats.norm.logpdf(g, 0, np.sqrt(v + np.exp(s))).sum(1) for s in np.split(b[1:], 2)]
        return -np.logaddexp(kinds[0], kinds[1] + b[0]).sum() + len(g) * np.logaddexp(0, b[0])

    start = np.repeat([-2.0, -4, -1], [1, count, count])
    return optimize.minimize(loss, start, method="L-BFGS-B", tol=1e-6).x


def random_effects(g, v):
    effect, w = g, 1 / (v[..., None] + np.geomspace(1e-4, 10, 30))
    total = w.sum(axis=1)
    mean = (w * effect[..., None]).sum(axis=1) / total
    fit = (
        np.log(w).sum(axis=1)
        - np.log(total)
        - (w * (effect[..., None] - mean[:, None]) ** 2).sum(axis=1)
    )
    likelihood, prior = special.softmax(fit / 2, axis=1), np.full(30, 1 / 30)
    for _ in range(200):
        posterior = likelihood * prior / (likelihood @ prior)[:, None]
        prior = (posterior.sum(axis=0) + 1 / 30) / (len(effect) + 1)
    return (posterior * stats.norm.cdf(mean * np.sqrt(total))).sum(axis=1)


def share_of_two(batch):
    """From the first two studies to all of them."""
    return batch.size / (batch < 2).sum()


def rank_scores(matrices):
    medians = np.sort(np.median(matrices[0], axis=1))
    scores = (medians[stats.rankdata(x, axis=0).astype(int) - 1] for x in matrices[1:])
    return [matrices[0], *scores]


def gene_quantiles(matrices):
    target = np.median(matrices[0], axis=1)
    return [x + (target - np.median(x, axis=1))[:, None] for x in rank_scores(matrices)[1:]]


def nordi(*matrices):
    return [_discretised(sample) for x in matrices for sample in x.T]


def _discretised(sample):
    kept = sample
    while True:
        z = np.abs(stats.zscore(kept, ddof=1))
        n, g, rest = kept.size, z.max(), np.delete(kept, z.argmax())
        p = n * stats.t.sf(np.sqrt(n * (n - 2) * g**2 / ((n - 1) ** 2 - n * g**2)), n - 2)
        if p >= 0.01 or stats.jarque_bera(rest)[0] > stats.jarque_bera(kept)[0]:
            z = (sample - kept.mean()) / kept.std(ddof=1)
            return np.sign(z) * (np.abs(z) > 1.96)
        kept = rest


def poe(*matrices):
    return [_probabilities(gene) for x in matrices for gene in x]


def _probabilities(gene):
    z, before = 1.0 * (np.abs(gene - np.median(gene)) > gene.std()), -np.inf
    for _ in range(500):
        mean = np.average(gene, weights=1 - z)
        variance = np.average((gene - mean) ** 2, weights=1 - z)
        uniform = z.mean() / np.ptp(gene)
        density = uniform + (1 - z.mean()) * np.exp(-((gene - mean) ** 2) / 2 / variance) / np.sqrt(
            2 * np.pi * variance
        )
        z, now = uniform / density, np.log(density).sum()
        if abs(now - before) <= 1e-5:
            break
        before = now
    return z


def xpn(*matrices):
    """One of its 30 clusterings, with 12 rounds of fitting the block model."""
    centred = np.hstack([x - np.median(x, axis=1, keepdims=True) for x in matrices])
    rows, columns = (
        KMeans(k).fit_predict(stats.zscore(x, 1)) for k, x in ((10, centred), (4, centred.T))
    )
    residuals = []
    for x, own in zip(matrices, np.split(columns, [matrices[0].shape[1]]), strict=True):
        x, gain, variance = x - x.mean(axis=1, keepdims=True), np.ones(len(x)), np.ones(len(x))
        for _ in range(12):
            blocks = np.eye(10)[rows].T @ (x * (gain / variance)[:, None]) @ np.eye(4)[own]
            pattern = stats.zscore(blocks, 1)[rows][:, own]
            gain = (x * pattern).sum(axis=1) / (pattern**2).sum(axis=1)
            variance = (x - gain[:, None] * pattern).var(axis=1)
        residuals.append((x - gain[:, None] * pattern) / np.sqrt(variance)[:, None])
    return residuals


def lines(x, y):
    x, y = (each - each.mean(axis=1, keepdims=True) for each in (x, y))
    slope = (x * y).sum(axis=1) / (x * x).sum(axis=1)
    return slope, (y - slope[:, None] * x).var(axis=1)


def array_measures(filled):
    """Box plots, relative log expression, correlations and components."""
    relative, centred = (filled - f(filled, axis=1, keepdims=True) for f in (np.median, np.mean))
    boxes = [np.quantile(x, [0.05, 0.25, 0.5, 0.75, 0.95], axis=0) for x in (filled, relative)]
    return boxes, np.corrcoef(filled.T), np.linalg.eigh(centred.T @ centred)


def partial_correlations(filled):
    return np.linalg.inv(np.corrcoef(stats.zscore(filled, 1).T) + 0.02 * np.eye(filled.shape[1]))


def one_left_out(filled, case):
    """One fold of choosing genes and classifying, among the most variable genes."""
    x = filled[:2000].T
    genes = np.argsort(f_classif(x[1:], case[1:])[0])[-50:]
    return NearestCentroid().fit(x[1:, genes], case[1:]).predict(x[:1, genes])


def sexes(filled, study):
    is_marker = study.genes["symbol"].str.to_uppercase().is_in(["XIST", "RPS4Y1", "DDX3Y"])
    return KMeans(2).fit_predict(filled[is_marker.arg_true()].T) if is_marker.any() else None


def associations(study):
    tables = (stats.contingency.crosstab(study.design.case, a) for a in study.attributes.values())
    return [stats.chi2_contingency(table.count).pvalue for table in tables]


def best_matches(matrices):
    return np.corrcoef(np.hstack([stats.zscore(x, 1) for x in matrices]).T).argsort(axis=1)[:, -2]


def study_measures(matrices, p):
    pairs = np.array([np.corrcoef(x[:500])[np.triu_indices(len(x[:500]), 1)] for x in matrices])
    scores = [stats.spearmanr(pairs.T)]
    for index, own in enumerate(p.T):
        others = stats.combine_pvalues(np.delete(p, index, axis=1), axis=1).pvalue
        table = stats.contingency.crosstab(own < 0.05, others < 0.05).count
        scores += [stats.spearmanr(own, others), stats.fisher_exact(table, "greater")]
    return scores
