"""Plain numpy and scipy versions of the methods that have no installable peer.

Each returns what it computed. A `draws` argument lets the benchmark time a few draws and scale up.
"""

import numpy as np
from scipy import optimize, special, stats

RNG = np.random.default_rng(0)


def bootstrap_t(x, case, draws):
    groups = [g - g.mean(axis=1, keepdims=True) for g in (x[:, case], x[:, ~case])]
    drawn = ([g[:, RNG.integers(0, g.shape[1], g.shape[1])] for g in groups] for _ in range(draws))
    return [(a.mean(1) - b.mean(1)) / np.sqrt(a.var(1) + b.var(1)) for a, b in drawn]


def cyber_t(x, case):
    variances = []
    for group in (x[:, case], x[:, ~case]):
        order, sd = np.argsort(group.mean(axis=1)), group.std(axis=1, ddof=1)
        background = np.convolve(sd[order], np.ones(101) / 101, "same")[np.argsort(order)]
        variances.append((10 * background**2 + 49 * sd**2) / 58)
    t = (x[:, case].mean(1) - x[:, ~case].mean(1)) / np.sqrt(np.mean(variances, axis=0) / 25)
    return 2 * stats.t.sf(np.abs(t), 116)


def best_mode(gene, case):
    def loss(b):
        centre, spread = np.where(case, b[0], b[1]), np.exp(np.where(case, b[2], b[3]))
        return (
            np.exp(b[4]) / 29 - b[4] - stats.t.logpdf(gene, 1 + np.exp(b[4]), centre, spread).sum()
        )

    return optimize.minimize(loss, [gene.mean(), gene.mean(), 0, 0, 2]).x


def pooled_z(matrices, case, columns):
    """DerSimonian and Laird's z, with each study's samples taken in the order `columns()` gives."""
    g = []
    for x in matrices:
        order = columns()
        a, b = x[:, order[case]], x[:, order[~case]]
        g.append((a.mean(1) - b.mean(1)) / np.sqrt((a.var(1, ddof=1) + b.var(1, ddof=1)) / 2))
    g = np.array(g)
    w = 1 / (0.04 + g**2 / 200)
    q = (w * (g - np.average(g, 0, w)) ** 2).sum(axis=0)
    w = 1 / (1 / w + np.maximum(0, (q - 9) / (w.sum(0) - (w * w).sum(0) / w.sum(0))))
    return np.average(g, 0, w) * np.sqrt(w.sum(axis=0))


def min_mcc(matrices, classes):
    patterns = []
    for x in matrices:
        labels = RNG.permutation(classes)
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


def replicated(p):
    return [stats.combine_pvalues(np.sort(q, axis=1)[:, 5:], axis=1).pvalue for q in (p, 1 - p)]


def conlon(effect, variance):
    def loss(b):
        kinds = [
            stats.norm.logpdf(effect, 0, np.sqrt(variance + np.exp(s))).sum(1)
            for s in (b[1:11], b[11:])
        ]
        return -np.logaddexp(kinds[0], kinds[1] + b[0]).sum() + len(effect) * np.logaddexp(0, b[0])

    return optimize.minimize(
        loss, np.repeat([-2.0, -4, -1], [1, 10, 10]), method="L-BFGS-B", tol=1e-6
    ).x


def random_effects(effect, variance):
    w = 1 / (variance[..., None] + np.geomspace(1e-4, 10, 30))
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


def rank_scores(reference, other):
    return np.sort(np.median(reference, axis=1))[stats.rankdata(other, axis=0).astype(int) - 1]


def gene_quantiles(reference, other):
    scores = rank_scores(reference, other)
    return scores + (np.median(reference, axis=1) - np.median(scores, axis=1))[:, None]


def nordi(sample):
    kept = sample
    while True:
        z = np.abs(stats.zscore(kept, ddof=1))
        n, g, rest = kept.size, z.max(), np.delete(kept, z.argmax())
        p = n * stats.t.sf(np.sqrt(n * (n - 2) * g**2 / ((n - 1) ** 2 - n * g**2)), n - 2)
        if p >= 0.01 or stats.jarque_bera(rest)[0] > stats.jarque_bera(kept)[0]:
            z = (sample - kept.mean()) / kept.std(ddof=1)
            return np.sign(z) * (np.abs(z) > 1.96)
        kept = rest


def poe(gene):
    z, before = 1.0 * (np.abs(gene - np.median(gene)) > gene.std()), -np.inf
    while True:
        mean = np.average(gene, weights=1 - z)
        variance = np.average((gene - mean) ** 2, weights=1 - z)
        uniform = z.mean() / np.ptp(gene)
        density = uniform + (1 - z.mean()) * np.exp(-((gene - mean) ** 2) / 2 / variance) / np.sqrt(
            2 * np.pi * variance
        )
        z, now = uniform / density, np.log(density).sum()
        if abs(now - before) <= 1e-5:
            return z
        before = now
