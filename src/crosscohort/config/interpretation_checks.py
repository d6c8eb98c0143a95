"""Check that the settings of `config.interpretation` suit the analysis."""

from collections.abc import Collection

from crosscohort.config.interpretation import HYPOTHESIS_POOLINGS, SET_POOLINGS, SET_TESTS, words
from crosscohort.config.model import Config
from crosscohort.errors import InputError, concerning, listing, suggestion
from crosscohort.method import SIGNED

_MOST_HYPOTHESES = 500


def check_interpretation(config: Config) -> None:
    checks = {
        "hypotheses": ("`genes`, `signatures` or `interactions`", _check_hypotheses),
        "gene_sets": ("`collections`", _check_gene_sets),
        "network": ("`edges`", _check_network),
        "patterns": ("`heatmap` or `clusters`", _check_patterns),
        "planning": ("`power`", _check_planning),
    }
    for name, (switch, check) in checks.items():
        section = getattr(config, name)
        with concerning(name):
            if section.is_on:
                check(config)
            elif section != type(section)():
                raise InputError(f"its settings do nothing without {switch}. Add that.")


def check_choice(key: str, value: str, choices: Collection[str]) -> None:
    if value.lower() not in choices:
        raise InputError(
            f'`{key}` cannot be "{value}".{suggestion(value, choices)} '
            f"Choose from: {listing(choices)}."
        )


def _check_hypotheses(config: Config) -> None:
    settings = config.hypotheses
    check_choice("pooling", settings.pooling, HYPOTHESIS_POOLINGS)
    count = len(words(settings.genes)) + len(settings.signatures) + len(settings.pairs)
    if count > _MOST_HYPOTHESES:
        raise InputError(
            f"there are {count:,}, and the limit is {_MOST_HYPOTHESES}. Give a long list of genes "
            "as a signature or a gene set."
        )
    for name, sides in settings.signatures.items():
        if isinstance(sides, dict) and (
            {side.lower() for side in sides} - {"up", "down"} or not any(map(words, sides.values()))
        ):
            raise InputError(f"{name} must be `{{up: [...], down: [...]}}`, or a table's path.")
    if any(len(pair) != 2 for pair in settings.pairs):
        raise InputError("each of `interactions` needs two different genes: `[[ERBB2, PLAU]]`.")
    if all(study.has_one_group for study in config.studies.values()):
        raise InputError("they are tested within studies, and none has both groups. Remove them.")
    if settings.signatures or settings.pairs:
        _need_samples(config, "signatures and interactions", among_validation=True)
    if settings.pairs and config.outcome not in SIGNED:
        raise InputError(f"`interactions` do not suit a {config.outcome} outcome. Remove them.")
    if settings.pairs and config.outcome == "two-class":
        studies = [study for study in config.studies.values() if not study.results]
        if all(study.pair or study.ratio or study.subject for study in studies):
            raise InputError(
                "`interactions` between two classes need a study without `pair`, `ratio` or "
                "`subject`. Remove them."
            )


def _check_gene_sets(config: Config) -> None:
    settings = config.gene_sets
    tests = settings.tests_for(config.outcome)
    check_choice("pooling", settings.pooling, SET_POOLINGS)
    if settings.min_size > settings.max_size:
        raise InputError("`min_size` is above `max_size`. Change one.")
    for test in tests:
        check_choice("tests", test, SET_TESTS)
        if test != "over-representation" and config.outcome not in SIGNED:
            raise InputError(
                f"the {test} test needs a direction, which a {config.outcome} outcome lacks. "
                "Use over-representation, or `contrasts`."
            )
    if settings.tests and set(tests) != {"over-representation"}:
        _need_samples(config, "competitive and self-contained tests")
    if "over-representation" in tests:
        _need_findings(config)


def _check_network(config: Config) -> None:
    columns = config.network.columns
    if columns and (len(columns) != 2 or columns[0] == columns[1]):
        raise InputError("`columns` must be two different columns, such as `[1, 3]`.")
    _need_findings(config)


def _check_patterns(config: Config) -> None:
    if config.patterns.clusters and config.outcome != "time-course":
        raise InputError("`clusters` are of time courses. Remove it, or set `outcome`.")
    if config.patterns.heatmap == 1:
        raise InputError("a `heatmap` needs 2 genes or more; it is their number. Try 50.")
    _need_samples(config, "patterns")
    _need_findings(config)


def _check_planning(config: Config) -> None:
    if config.outcome not in SIGNED:
        raise InputError(
            f"a {config.outcome} outcome has no single effect to plan for. Remove `planning`, or "
            "use `contrasts`."
        )
    if len(config.planning.sizes) > 12 or not all(0.01 <= e <= 10 for e in config.planning.sizes):
        raise InputError("`effects` takes up to 12 numbers from 0.01 to 10.")
    if config.significance.fdr >= 0.5:
        raise InputError("it needs a `significance.fdr` below 0.5. Lower that.")


def _need_samples(config: Config, what: str, among_validation: bool = False) -> None:
    studies = config.studies if among_validation else config.discovery
    if all(study.results or study.has_one_group for study in studies.values()):
        raise InputError(f"{what} need samples, in a study whose outcome varies. Remove them.")


def _need_findings(config: Config) -> None:
    if len(config.discovery) > 1 and not (config.meta.methods or config.merge.methods):
        raise InputError("it starts from the combined findings. Name a method in `meta.methods`.")
