"""Download whatever the studies need and the cache lacks."""

from concurrent.futures import ThreadPoolExecutor

from rich.console import Console
from rich.progress import BarColumn, DownloadColumn, Progress, TextColumn, TransferSpeedColumn

from crosscohort.errors import InputError, concerning
from crosscohort.files import write_text
from crosscohort.sources.download import Downloader
from crosscohort.sources.locate import locate
from crosscohort.sources.server import Server
from crosscohort.steps.job import Files
from crosscohort.steps.tasks import FetchTask


def run(task: FetchTask, inputs: Files, outputs: Files) -> None:
    fetch_all(task)
    write_text(outputs["done"], "")


def fetch_all(task: FetchTask) -> None:
    console = Console(stderr=True, highlight=False, soft_wrap=True)
    columns = TextColumn("{task.description}"), BarColumn(), DownloadColumn(), TransferSpeedColumn()
    with Progress(*columns, console=console, transient=True) as progress:
        server = Server.of(task.mirror, Downloader(task.downloads, progress))

        def fetch(name: str) -> str:
            """One study's failure does not stop the others' downloads."""
            try:
                with concerning(name):
                    locate(task.studies[name], task.genes, server)
            except InputError as error:
                return str(error)
            console.print(f"Fetched {name}")
            return ""

        with ThreadPoolExecutor(task.downloads.parallel) as pool:
            failures = list(filter(None, pool.map(fetch, task.studies)))
    if failures:
        raise InputError("\n".join(failures))
