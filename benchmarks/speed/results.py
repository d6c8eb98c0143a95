"""Keep the measurements, and set them out in the page's tables."""

import json
import re

from benchmarks.speed.inputs import SIZES
from benchmarks.speed.operations import FAMILIES
from benchmarks.speed.routes import TABLES, markdown

_WORTH_DOUBLING = 0.1  # seconds
_LEVEL = 0.9


def save(folder, key, found):
    with (folder / "results.jsonl").open("a") as file:
        print(json.dumps([key, found]), file=file)


def _number(value):
    return f"{float(f'{value:.2g}'):,f}".rstrip("0").rstrip(".")


def _megabytes(cost):
    return "?" if cost["megabytes"] is None else f"{max(cost['megabytes'], 1):,.0f}"


def _is_miss(found):
    ours, peer = found["ours"]["seconds"], found["peer"]
    is_doubled = peer["seconds"] > _WORTH_DOUBLING and "which it calls" not in peer["label"]
    return peer["seconds"] / ours < (2 if is_doubled else _LEVEL)


def described(found):
    if not found:
        return ""
    if "ours" not in found:
        return f"{_number(found['seconds'])} s, {_megabytes(found)} MB"
    ours, peer = found["ours"], found["peer"]
    time = f"{'~' * ours['is_scaled']}{_number(ours['seconds'])} s"
    if not peer:
        return f"{time}, {_megabytes(ours)} MB"
    ratio = f"{'~' * peer['is_scaled']}{_number(peer['seconds'] / ours['seconds'])}x"
    ratio = f"**{ratio} (miss)**" if _is_miss(found) else ratio
    return f"{ratio}, {time}, {_megabytes(ours)}/{_megabytes(peer)} MB"


def _operations(known):
    rows, compared = [], []
    for family, (operations, _) in FAMILIES.items():
        rows.append([f"**{family}**", *[""] * (len(SIZES) + 3)])
        for operation in operations:
            own, jobs = (
                [known.get((part, size, f"{family}: {operation.name}")) for size in SIZES]
                for part in ("python", "jobs")
            )
            compared += (beside := [each for each in own if each and each["peer"]])
            peers = " or ".join(dict.fromkeys(each["peer"]["label"] for each in beside)) or "none"
            used = [
                " / ".join(show(job) if job else "-" for job in jobs) * any(jobs)
                for show in (lambda job: _number(job["seconds"]), _megabytes)
            ]
            rows.append([operation.name, peers, *map(described, own), *used])
    head = ["Operation", "Fastest peer", *map(str.title, SIZES), "Job, s", "Job, MB"]
    misses = sum(map(_is_miss, compared))
    return f"Of {len(compared)} comparisons, {misses} miss the goal.\n\n{markdown(head, rows)}"


def renew(folder, page):
    """Each table stands between two comments that name it."""
    lines = (folder / "results.jsonl").read_text().splitlines()
    known = {tuple(key): found for key, found in map(json.loads, lines)}
    tables = {name: known.get(("routes", name)) for name in TABLES}
    text = page.read_text()
    for name, table in (tables | {"operations": _operations(known)}).items():
        if table:
            start, _, rest = re.split(rf"(<!-- {name} -->\n.*?<!-- end -->)", text, flags=re.S)
            text = f"{start}<!-- {name} -->\n{table}\n<!-- end -->{rest}"
    page.write_text(text)
