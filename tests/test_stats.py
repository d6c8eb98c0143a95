import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import optimize, stats

from crosscohort.stats import arrays, linear
from crosscohort.stats.arrays import indicators, row_quantiles
from crosscohort.stats.correlation import correlations
from crosscohort.stats.fdr import adjust
from crosscohort.stats.mixture import NormalMixture
from crosscohort.stats.pca import first_two
from crosscohort.stats.tails import log_gamma_tail, log_two_sided_t

seeds = st.integers(0, 2**32 - 1)


@pytest.mark.parametrize(("t", "df"), [(2, 5), (30, 100), (45, 5000), (1e4, 200), (1e90, 4)])
def test_t_tail_is_exact_where_it_underflows(t, df):
    x = mpmath.mpf(df) / (df + mpmath.mpf(t) ** 2)
    exact = mpmath.log(mpmath.betainc(df / 2, 0.5, 0, x, regularized=True))
    assert_allclose(
        log_two_sided_t(np.array([-t], float), np.array([df], float)), float(exact), 1e-10
    )


def test_gamma_tail_is_exact_where_it_underflows():
    shape, x = np.array([1, 3, 40, 7]), np.array([2.0, 900, 5000, 30])
    exact = [
        float(mpmath.log(mpmath.gammainc(int(a), b, regularized=True)))
        for a, b in zip(shape, x, strict=True)
    ]
    assert_allclose(log_gamma_tail(shape, x), exact, rtol=1e-12)


@given(st.lists(st.floats(1e-300, 1) | st.none(), min_size=1, max_size=30))
def test_fdr_matches_scipy_and_skips_untested_genes(values):
    p = np.array(values, dtype=float)
    tested, adjusted = ~np.isnan(p), adjust(np.log(p))
    assert_allclose(adjusted[tested], stats.false_discovery_control(p[tested]), rtol=1e-10)
    assert np.isnan(adjusted[~tested]).all()


@given(seeds, st.floats(0, 0.5), st.integers(1, 6))
def test_fit_equals_least_squares_on_each_genes_own_samples(seed, missing, block_count):
    rng = np.random.default_rng(seed)
    case, blocks = rng.permutation(14) % 2.0, rng.integers(0, block_count, 14)
    age = rng.normal(50, 10, 14)
    nuisance = np.column_stack([age, rng.integers(0, 2, 14), 2 * age])
    values = rng.normal(8, 1, (15, 14))
    values[rng.random(values.shape) < missing] = np.nan
    fit = linear.fit(values, linear.Terms(case, blocks, nuisance))
    for gene, y in enumerate(values):
        seen = ~np.isnan(y)
        x = np.column_stack([indicators(blocks), nuisance, case])[seen]
        rank = np.linalg.matrix_rank(x)
        assert fit.df[gene] == seen.sum() - rank
        if rank == np.linalg.matrix_rank(x[:, :-1]):
            assert np.isnan(fit.coefficient[gene])
            continue
        inverse = np.linalg.pinv(x, 1e-12)
        assert_allclose(fit.coefficient[gene], inverse[-1] @ y[seen], rtol=1e-6, atol=1e-8)
        assert_allclose(fit.unscaled_variance[gene], inverse[-1] @ inverse[-1], rtol=1e-6)
        if seen.sum() > rank:
            squares = ((y[seen] - x @ inverse @ y[seen]) ** 2).sum()
            assert_allclose(fit.residual_variance[gene] * fit.df[gene], squares, 1e-6, 1e-9)


@given(seeds)
def test_quantiles_and_correlations_skip_missing_values(seed):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(30, 6))
    values[:, 1:][rng.random((30, 5)) < 0.2] = np.nan
    shares = [0, 0.25, 0.9, 1]
    assert_allclose(row_quantiles(values, shares), np.nanquantile(values, shares, axis=1))
    both = values[~np.isnan(values[:, [2, 4]]).any(axis=1)]
    assert_allclose(
        correlations(values)[2, 4], np.corrcoef(both[:, 2], both[:, 4])[0, 1], atol=1e-12
    )


@given(seeds)
def test_mixture_interval_solves_its_distribution_function(seed):
    rng = np.random.default_rng(seed)
    weight = rng.dirichlet(np.full(5, 0.3), 4).T + 1e-200
    means, sds = rng.normal(0, 3, (5, 4)), rng.lognormal(0, 2, (5, 4))
    for bounds, share in zip(
        NormalMixture(np.log(weight), means, sds**2).interval(), (0.025, 0.975), strict=True
    ):
        for g in range(4):

            def excess(x, g=g, share=share):
                return weight[:, g] @ stats.norm.cdf(x, means[:, g], sds[:, g]) - share

            assert_allclose(bounds[g], optimize.brentq(excess, -1e6, 1e6), rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize("samples", [12, 520])
def test_components_equal_the_singular_value_decomposition(samples):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(60, samples)) * np.geomspace(5, 0.5, 60)[:, None]
    _, sizes, rows = np.linalg.svd(values - values.mean(axis=1, keepdims=True), full_matrices=False)
    found = first_two(values)
    assert_allclose(np.abs(found.scores), np.abs(rows[:2].T * sizes[:2]), atol=1e-8)
    assert_allclose(found.explained, sizes[:2] ** 2 / (sizes**2).sum())


def test_a_fit_with_hundreds_of_blocks_equals_least_squares():
    rng = np.random.default_rng(8)
    blocks, x, y = rng.permutation(1000) % 250, rng.normal(size=1000), rng.normal(size=(2, 1000))
    y[1, :7] = np.nan
    found = linear.fit(y, linear.Terms(x, blocks))
    model = np.column_stack([x, blocks[:, None] == np.arange(250)])
    for row, start in enumerate((0, 7)):
        expected = np.linalg.lstsq(model[start:], y[row, start:], rcond=None)[0][0]
        assert found.coefficient[row] == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(20))
def test_ranks_means_and_orders_agree_with_scipy_on_ties_gaps_and_infinities(seed):
    rng = np.random.default_rng(seed)
    shape = [(1, 1), (3, 2), (40, 7), (700, 400), (2, 60_000)][seed % 5]
    values = rng.normal(size=shape).round(seed % 4)
    values[rng.random(shape) < seed % 3 / 5] = np.nan
    means = np.ma.masked_invalid(values).mean(axis=1).filled(np.nan)
    assert_allclose(arrays.row_means(values), means, atol=1e-12)
    for laid_out in (values, np.asfortranarray(values)):
        centred = np.nan_to_num(values - means[:, None])
        assert_allclose(arrays.centred_rows(laid_out), centred, atol=1e-12)
        assert np.array_equal(arrays.transposed(laid_out), values.T, equal_nan=True)
    assert (arrays.stable_order(values[0]) == np.argsort(values[0], kind="stable")).all()
    values[rng.random(shape) < seed % 2 / 10] = np.inf
    for row, ranks in zip(values, arrays.row_ranks(values), strict=True):
        assert_allclose(ranks[~np.isnan(row)], stats.rankdata(row[~np.isnan(row)]))
        assert np.isnan(ranks[np.isnan(row)]).all()
