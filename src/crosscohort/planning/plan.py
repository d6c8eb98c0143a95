"""Each job's task, and the key that makes Snakemake rerun it."""

import json
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from crosscohort.config.consistency import analyses
from crosscohort.config.model import Config, Genes
from crosscohort.config.study import StudySettings
from crosscohort.digests import digest, text_digest
from crosscohort.errors import InputError, concerning
from crosscohort.planning.fingerprint import fingerprint
from crosscohort.sources.archive import Absent, Archive, local_file
from crosscohort.sources.locate import StudyFiles, locate
from crosscohort.steps import tasks
from crosscohort.steps.tasks import Methods

_SWITCHED = (
    "signature",
    "classifier",
    "hypotheses",
    "gene_sets",
    "network",
    "patterns",
    "planning",
)


@dataclass(frozen=True)
class Plan:
    """The plan of one analysis. Those of a config's contrasts are its `parts`."""

    config: Config

    @cached_property
    def parts(self) -> dict[str, "Plan"]:
        if not self.config.contrasts:
            return {"": self}
        return {name: Plan(config) for name, config in analyses(self.config).items()}

    @cached_property
    def pending(self) -> list[str]:
        """The studies that wait for a download. Any other missing file is an error."""
        return [name for name, files in self._at_start.items() if not files]

    def sources(self) -> list[Path]:
        """The studies' files that are at hand. Any that cannot be fetched is an error."""
        found = filter(None, self._at_start.values())
        return list(dict.fromkeys(path for files in found for path in files.paths()))

    @cached_property
    def _at_start(self) -> dict[str, StudyFiles | None]:
        found, faults = {}, []
        local_file(self.config.checks.gene_sets, "checks.gene_sets")
        local_file(self.config.qc.gene_sets, "qc.gene_sets")
        local_file(self._mixer.get("transform"), "transform")
        for name, settings in self._settings.items():
            try:
                found[name] = self._files(name, settings)
            except InputError as error:
                faults.append(str(error))
        if faults:
            raise InputError("\n".join(faults))
        return found

    def names(self, wildcard: str) -> list[str]:
        """The values that a wildcard of the rules takes."""
        config, combines = self.config, len(self.config.discovery) > 1
        repeats = {
            "calibration": config.checks.calibration,
            "comparison": config.checks.comparison * combines,
        }
        has_batches = combines or any(study.batch for study in config.discovery.values())
        merges = [method.name for method in config.merge.methods if has_batches]
        return {
            "study": list(config.studies),
            "discovery": list(config.discovery),
            "validation": list(config.validation),
            "affymetrix": [name for name, study in config.studies.items() if study.cdf],
            "meta": [method.name for method in config.meta.methods if combines],
            "merge": merges,
            "moderator": config.meta.moderators if combines else [],
            "check": [name for name, count in repeats.items() if count],
            # For rules without a wildcard of their own.
            "once": [""],
            "learnt": [""] * ("matchmixer" in merges),
            "combined": [""] * combines,
            **{name: [""] * getattr(config, name).is_on for name in _SWITCHED},
        }[wildcard]

    def files(self, wildcard: str, *patterns: str) -> list[str]:
        """A rule's files, over all parts and all values of a wildcard."""
        slot = (
            "{study}"
            if wildcard in ("discovery", "validation", "affymetrix")
            else f"{{{wildcard}}}"
        )
        return [
            pattern.replace("{contrast}", contrast).replace(slot, name)
            for pattern in map(str, patterns)
            for contrast, part in self.parts.items()
            for name in part.names(wildcard)
        ]

    def key(self, task: tasks.Task) -> dict[str, str]:
        """Hashes of all that decides a job's result, besides the outputs of earlier jobs."""
        paths = [Path(name) for name in task.files()]
        for study in [task] if isinstance(task, tasks.StudyTask) else getattr(task, "matched", []):
            # Snakemake asks again just before the job runs, by when any download has arrived.
            paths += files.paths() if (files := self._files(study.name, study.settings)) else []
        return {
            "settings": text_digest(json.dumps(asdict(task), sort_keys=True)),
            "code": fingerprint(*task.modules()),
            "inputs": text_digest(" ".join(digest(path) for path in paths if path.is_file())),
        }

    def fetch(self) -> tasks.FetchTask:
        config = self.config
        studies = {name: self._settings[name] for name in self.pending}
        return tasks.FetchTask(
            self.methods(), studies, config.genes, config.mirror, config.downloads
        )

    def study(self, study: str) -> tasks.StudyTask:
        return self._study_task(study, self.config.studies[study])

    def _study_task(self, study: str, settings: StudySettings) -> tasks.StudyTask:
        config, genes = self.config, self.config.genes
        # Filters, attributes and the adjustment act later, so changing them re-tests nothing.
        return tasks.StudyTask(
            Methods(config.outcome, test=config.de.method),
            study,
            replace(settings, attributes={}),
            replace(genes, drop_low_expression=0, drop_low_variance=0, exclude=[]),
            config.mirror,
            config.de.spline_df,
            mapping_code(),
        )

    @property
    def platforms(self) -> dict[str, str]:
        studies = self.config.studies.items()
        return {name: s.attributes["platform"] for name, s in studies if "platform" in s.attributes}

    def matched(self) -> list[tasks.StudyTask]:
        matched = self.config.merge.matched
        names = sorted(matched, key=lambda name: (name == self._mixer.get("reference"), name))
        return [self._study_task(name, matched[name]) for name in names]

    def publish(self) -> tasks.PublishTask:
        config = self.config
        methods = self.methods(test=config.de.method)
        return tasks.PublishTask(
            methods, config.genes, naming(config), self.names("study"), self.names("validation")
        )

    def hand_out(self) -> tasks.HandOutTask:
        return tasks.HandOutTask(self.methods())

    def meta(self, meta: str) -> tasks.MetaTask:
        method = self.config.meta.methods[self.names("meta").index(meta)]
        return tasks.MetaTask(self.methods(meta=(method,)))

    def merge(self, merge: str) -> tasks.MergeTask:
        method = self.config.merge.methods[self.names("merge").index(merge)]
        methods = self.methods(test=self.config.de.method, merge=(method,))
        return tasks.MergeTask(methods, self.platforms, self.matched(), self.config.merge.impute)

    def learn(self) -> tasks.LearnTask:
        options = self._mixer
        return tasks.LearnTask(
            self.methods(),
            self.matched(),
            options.get("estimator", "flmer"),
            options.get("transform"),
        )

    def moderator(self, moderator: str) -> tasks.ModeratorTask:
        studies = self.config.discovery.items()
        values = {name: s.attributes[moderator] for name, s in studies if moderator in s.attributes}
        return tasks.ModeratorTask(self.methods(), moderator, values)

    def appraise(self) -> tasks.AppraiseTask:
        headline = tuple(self.config.meta.methods[:1])
        return tasks.AppraiseTask(self.methods(meta=headline), self.config.significance)

    def quality(self) -> tasks.QualityTask:
        config = self.config
        return tasks.QualityTask(
            self.methods(),
            config.title,
            config.studies,
            config.qc.gene_sets,
            naming(config),
            config.seed,
        )

    def verdict(self) -> tasks.VerdictTask:
        return tasks.VerdictTask(self.methods())

    def check(self, check: str) -> tasks.CheckTask:
        config, compares = self.config, check == "comparison"
        merges = () if compares else tuple(config.merge.methods)
        methods = self.methods(test=config.de.method, meta=tuple(config.meta.methods), merge=merges)
        gene_sets = config.checks.gene_sets if compares else None
        repeats = getattr(config.checks, check)
        return tasks.CheckTask(
            methods, check, repeats, gene_sets, config.significance.fdr, self.platforms
        )

    def report(self) -> tasks.ReportTask:
        return tasks.ReportTask(self.methods(meta=tuple(self.config.meta.methods)), self.config)

    def contrasts(self) -> tasks.ContrastsTask:
        studies = {name: part.names("study") for name, part in self.parts.items()}
        return tasks.ContrastsTask(self.methods(), self.config.title, studies)

    def methods(self, **chosen: Any) -> Methods:
        return Methods(self.config.outcome, self.config.adjust, **chosen)

    @property
    def _settings(self) -> dict[str, StudySettings]:
        matched = self.config.merge.matched
        return self.config.studies | {f"merge.matched: {name}": matched[name] for name in matched}

    @property
    def _mixer(self) -> dict[str, Any]:
        return next((m.options for m in self.config.merge.methods if m.name == "matchmixer"), {})

    def _files(self, name: str, settings: StudySettings) -> StudyFiles | None:
        archive = Archive.of(self.config.mirror)
        try:
            with concerning(name):
                return locate(settings, self.config.genes, archive)
        except Absent:
            if archive.is_cache:
                return None
            raise


def mapping_code() -> str:
    return fingerprint("crosscohort.steps.annotation")


def naming(config: Config) -> tasks.Naming:
    genes = Genes(config.genes.organism, config.genes.reference, config.genes.accessions)
    return tasks.Naming(genes, config.mirror, mapping_code())
