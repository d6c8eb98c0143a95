"""Every operation, by family, and the two ways to time one: in Python and as a job."""

from dataclasses import asdict, replace
from functools import lru_cache

from benchmarks.speed import combinations, files, inputs, jobs, tests, timing
from benchmarks.speed.interpretation import INTERPRETATION, Findings
from benchmarks.speed.merges import MERGES
from benchmarks.speed.prediction import PREDICTION, Patients
from benchmarks.speed.readers import READERS

_studies = lru_cache(1)(inputs.studies_of)


def _files(folder, size):
    return [files.Public() if size == "real" else files.Simulated(folder, size)]


def _each(folder, size):
    return inputs.each_study(size)


def _all(folder, size):
    return [inputs.Many(_studies(size))]


def _findings(folder, size):
    return [Findings(_studies(size), jobs.folder_for(folder, size))]


def _patients(folder, size):
    return [Patients(_studies(size))]


# Each family's operations, and what makes their inputs.
FAMILIES = {
    "Readers": (READERS, _files),
    "Tests": (tests.TESTS, _each),
    "Checks of each study": (tests.CHECKS, _each),
    "Checks across studies": (combinations.CHECKS, _all),
    "Combinations": (combinations.COMBINATIONS, _all),
    "Merges": (MERGES, _all),
    "Interpretation": (INTERPRETATION, _findings),
    "Prediction": (PREDICTION, _patients),
}


def in_python(operation, pieces, folder):
    """Our cost and that of the fastest peer; nothing if the input lacks the format."""
    operation.prepare(pieces[0])
    if not timing.suits(operation.ours, pieces[0]):
        return None
    ours = timing.cost(timing.Way("", operation.ours), pieces)
    peers = [asdict(timing.cost(way, pieces)) | {"label": way.label} for way in operation.peers]
    return {"ours": asdict(ours), "peer": min(peers, key=lambda c: c["seconds"], default=None)}


def as_job(operation, pieces, folder):
    job, piece = operation.job, pieces[0]
    if job is None or (job.file and not isinstance(piece, files.Simulated)):
        return None
    if callable(job.config):
        job = replace(job, config=timing.bound(job.config, piece)())
    if job.file:
        return asdict(jobs.cost(replace(job, study={}), jobs.reading(job, piece, folder), folder))
    studies = [piece.study] if isinstance(piece, inputs.One) else piece.studies
    return asdict(jobs.cost(job, jobs.saved(studies, folder), folder))
