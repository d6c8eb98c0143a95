"""Each job's task, and the key that makes Snakemake rerun it."""

import json
from dataclasses import asdict, dataclass
from functools import cached_property

from crosscohort.config.model import Config, Genes
from crosscohort.digests import digest, text_digest
from crosscohort.errors import InputError, concerning
from crosscohort.planning.fingerprint import fingerprint
from crosscohort.sources.archive import Absent, Archive
from crosscohort.sources.locate import StudyFiles, locate
from crosscohort.steps import tasks


@dataclass(frozen=True)
class Plan:
    config: Config

    @property
    def output(self) -> str:
        return self.config.output

    @property
    def studies(self) -> list[str]:
        return list(self.config.studies)

    @property
    def combines(self) -> bool:
        return len(self.config.studies) > 1

    @property
    def meta_methods(self) -> list[str]:
        return [method.name for method in self.config.meta.methods if self.combines]

    @property
    def merge_methods(self) -> list[str]:
        return [method.name for method in self.config.merge.methods if self.combines]

    @cached_property
    def pending(self) -> list[str]:
        """The studies that wait for a download. Any other missing file is an error."""
        pending, faults = [], []
        for name in self.studies:
            try:
                pending += [] if self._files(name) else [name]
            except InputError as error:
                faults.append(str(error))
        if faults:
            raise InputError("\n".join(faults))
        return pending

    def key(self, task: tasks.Task) -> dict[str, str]:
        """Hashes of all that decides a job's result, besides the outputs of earlier jobs."""
        key = {
            "settings": text_digest(json.dumps(asdict(task), sort_keys=True)),
            "code": fingerprint(*task.modules()),
        }
        if isinstance(task, tasks.StudyTask):
            # Snakemake asks again just before the job runs, by when any download has arrived.
            files = self._files(task.name)
            key["inputs"] = text_digest(" ".join(map(digest, files.paths()))) if files else ""
        return key

    def fetch(self) -> tasks.FetchTask:
        config = self.config
        studies = {name: config.studies[name] for name in self.pending}
        return tasks.FetchTask(studies, config.genes, config.mirror, config.downloads)

    def study(self, name: str) -> tasks.StudyTask:
        config, genes = self.config, self.config.genes
        # The filters act later, so changing them re-tests nothing.
        naming = Genes(genes.organism, genes.reference, genes.collapse)
        return tasks.StudyTask(
            name, config.studies[name], naming, config.mirror, config.de.method, _mapping_code()
        )

    def publish(self) -> tasks.PublishTask:
        config = self.config
        return tasks.PublishTask(
            config.genes, config.mirror, config.de.method, self.studies, _mapping_code()
        )

    def meta(self, name: str) -> tasks.MetaTask:
        return tasks.MetaTask(self.config.meta.methods[self.meta_methods.index(name)])

    def merge(self, name: str) -> tasks.MergeTask:
        method = self.config.merge.methods[self.merge_methods.index(name)]
        return tasks.MergeTask(method, self.config.de.method)

    def appraise(self) -> tasks.AppraiseTask:
        headline = next(iter(self.config.meta.methods), None)
        return tasks.AppraiseTask(headline, self.config.significance)

    def report(self) -> tasks.ReportTask:
        return tasks.ReportTask(self.config)

    def _files(self, name: str) -> StudyFiles | None:
        archive = Archive.of(self.config.mirror)
        try:
            with concerning(name):
                return locate(self.config.studies[name], self.config.genes, archive)
        except Absent:
            if archive.is_cache:
                return None
            raise


def _mapping_code() -> str:
    return fingerprint("crosscohort.steps.annotation")
