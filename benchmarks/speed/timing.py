"""Time one way of doing a job, in Python or in R, and take its peak memory."""

import ctypes
import gc
import inspect
import re
import subprocess
import time
import warnings
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

_BUDGET = 3  # seconds, after which the remaining studies are scaled from those timed
_ENOUGH = 0.4  # seconds, for a part of the genes to stand for all


@dataclass(frozen=True)
class Way:
    """`code` is a function or R's text. Its arguments, or variables, name parts of the input."""

    label: str
    code: Callable | str
    growth: int = 0  # if set, it is timed on a part of the genes and grows with this power of them
    times: float | Callable = 1  # from the draws or rounds that it makes to all of them
    fewest: int = 20  # genes that it can work on


@dataclass(frozen=True)
class Operation:
    name: str
    ours: Callable
    peers: list[Way] = field(default_factory=list)
    job: object = None  # the workflow's job that does it
    prepare: Callable = lambda piece: None


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float | None  # beyond the input; unknown if only part of the genes was timed
    is_scaled: bool = False


def cost(way, pieces):
    """Of all the pieces. Those with missing values are scaled up apart from the complete ones."""
    kinds, costs, total = defaultdict(list), [], 0
    for piece in pieces:
        kinds[piece.has_gaps].append(piece)
    for alike in kinds.values():
        started, done = time.process_time(), []
        for piece in alike:
            done.append(_of_one(way, piece))
            if max(sum(c.seconds for c in done), time.process_time() - started) > _BUDGET:
                break
        weights = [piece.weight for piece in alike]
        total += sum(c.seconds for c in done) * sum(weights) / sum(weights[: len(done)])
        costs += done
    peaks = [each.megabytes for each in costs]
    is_scaled = len(costs) < len(pieces) or any(each.is_scaled for each in costs)
    return Cost(total, None if None in peaks else max(peaks), is_scaled)


def _of_one(way, piece):
    run = partial(_in_r if isinstance(way.code, str) else _in_python, way.code)
    times = bound(way.times, piece)() if callable(way.times) else way.times
    genes = way.fewest
    while way.growth and genes < piece.genes:
        seconds, _ = run(piece.head(genes), 1 + (genes == way.fewest))
        if seconds > _ENOUGH:
            return Cost(times * seconds * (piece.genes / genes) ** way.growth, None, True)
        genes = int(genes * min(max(2, 1.5 * _ENOUGH / max(seconds, 1e-3)), 30) ** (1 / way.growth))
    seconds, megabytes = run(piece, 5)
    return Cost(times * seconds, megabytes, times != 1)


def bound(function, piece):
    """The function with the parts of the input that it names, made before the clock starts."""
    asked = inspect.signature(function).parameters.values()
    return partial(function, *(getattr(piece, p.name) for p in asked if p.default is p.empty))


def suits(function, piece):
    asked = inspect.signature(function).parameters.values()
    return all(p.name in dir(piece) for p in asked if p.default is p.empty)


def _in_python(function, piece, most):
    work, times = bound(function, piece), []
    gc.collect(1)
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # forgets the peak so far
    before, peaks = _megabytes("VmRSS"), []
    while len(times) < most and sum(times) < (1 if times[1:] else 2):
        with warnings.catch_warnings(action="ignore"):
            start = time.process_time()
            work()
            times.append(time.process_time() - start)
        peaks.append(_megabytes("VmHWM") - before)
    return min(times), peaks[0]


def _megabytes(key):
    return int(re.search(rf"{key}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1e3


@cache
def _r():
    command = ["Rscript", Path(__file__).with_name("timing.R")]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def _in_r(code, piece, most):
    with TemporaryDirectory() as folder:
        lines = []
        for name in set(re.findall(r"(?<![\w.$:\"])[a-z_]+\b(?![.(:]| =)", code)) & set(dir(piece)):
            value, path = getattr(piece, name), Path(folder, name)
            if isinstance(value, Path):
                lines.append(f'{name} <- "{value}"')
            else:
                np.asarray(value, np.float64).T.tofile(path)
                lines.append(f'{name} <- numbers("{path}", c({str([*np.shape(value), 0])[1:-1]}))')
        prepared, _, timed = code.rpartition("# timed")
        script = Path(folder, "peer.R")
        script.write_text("\n".join([*lines, prepared, f"report(function() {{{timed}}}, {most})"]))
        print(script, file=_r().stdin, flush=True)
        answer = next(line for line in _r().stdout if line.startswith("@"))[1:]
    if answer.startswith("failed"):
        raise RuntimeError(f"R {answer}")
    return tuple(map(float, answer.split()))
