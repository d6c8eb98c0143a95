"""The tasks of rules/interpretation.smk."""

import sys

from crosscohort.config.model import Config
from crosscohort.errors import InputError, concerning, error_lines
from crosscohort.planning.plan import Plan, naming
from crosscohort.sources.archive import local_file
from crosscohort.sources.collections import Collections
from crosscohort.steps import interpretation_tasks as tasks


def hypotheses(plan: Plan) -> tasks.HypothesesTask:
    config, settings = plan.config, plan.config.hypotheses
    return tasks.HypothesesTask(
        plan.methods(),
        settings,
        list(settings.signatures),
        naming(config),
        config.significance.fdr,
        config.seed,
    )


def fetch_collections(plan: Plan) -> tasks.CollectionsTask:
    return tasks.CollectionsTask(plan.methods(), collections(plan.config), plan.config.downloads)


def gene_sets(plan: Plan) -> tasks.GeneSetsTask:
    config = plan.config
    return tasks.GeneSetsTask(
        plan.methods(),
        config.gene_sets,
        collections(config),
        naming(config),
        config.significance,
        config.seed,
    )


def network(plan: Plan) -> tasks.NetworkTask:
    config = plan.config
    return tasks.NetworkTask(plan.methods(), config.network, naming(config), config.significance)


def patterns(plan: Plan) -> tasks.PatternsTask:
    config = plan.config
    return tasks.PatternsTask(plan.methods(), config.patterns, config.significance, config.seed)


def power(plan: Plan) -> tasks.PowerTask:
    config = plan.config
    return tasks.PowerTask(plan.methods(), config.planning, config.significance.fdr, config.seed)


def collections(config: Config) -> Collections:
    return Collections(config.gene_sets.sources, config.genes.organism, config.mirror)


def waits_for_downloads(plan: Plan) -> bool:
    """Whether a collection must be fetched. Any other missing file ends the run at once."""
    config = plan.config
    try:
        for path in config.hypotheses.tables.values():
            local_file(path, "hypotheses.signatures")
        local_file(config.network.path if config.network.is_on else None, "network.edges")
        with concerning("gene_sets.collections"):
            return bool(collections(config).pending())
    except InputError as error:
        sys.exit(error_lines(error))
