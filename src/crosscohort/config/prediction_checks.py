"""Check that the settings of signatures and classifiers suit the analysis."""

from crosscohort.config.model import Config
from crosscohort.config.study import StudySettings
from crosscohort.errors import InputError, concerning
from crosscohort.sources.samples import loose_name


def check_prediction(config: Config) -> None:
    scored = sum(map(_can_be_scored, config.discovery.values()))
    for name, switch in (("signature", "method: forward-search"), ("classifier", "methods")):
        section = getattr(config, name)
        with concerning(name):
            if not section.is_on and section != type(section)():
                raise InputError(f"its settings do nothing without `{switch}`. Add that.")
            _refuse_outcomes(section.covariates, config)
    if config.signature.is_on and (config.outcome != "two-class" or not scored):
        raise InputError(
            "signature: it needs a discovery study with case and control samples. For other "
            "outcomes, use `classifier`; for several classes, also `contrasts`."
        )
    if config.classifier.is_on:
        with concerning("classifier"):
            config.classifier.check(config.outcome, scored)


def _can_be_scored(study: StudySettings) -> bool:
    return not (study.results or study.ratio or study.has_one_group)


def _refuse_outcomes(covariates: list[str], config: Config) -> None:
    for name, study in config.studies.items():
        sources = [each for each in (study.column, study.time, study.event) if each]
        outcomes = {loose_name(getattr(each, "column", str(each))) for each in sources}
        if given := [each for each in covariates if loose_name(each) in outcomes]:
            raise InputError(f'"{given[0]}" is the outcome of {name}. Remove it from `covariates`.')
