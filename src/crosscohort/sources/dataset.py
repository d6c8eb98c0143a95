"""Read one of GEO's curated DataSets (GDS)."""

import io
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

import polars as pl

from crosscohort.sources.geo_header import Header
from crosscohort.sources.geo_samples import described
from crosscohort.sources.measured import Measured
from crosscohort.sources.numbers import Layout, read_numbers
from crosscohort.sources.opening import decode, incomplete, last_table, opened
from crosscohort.sources.soft import entities

_BEGIN, _END = b"!dataset_table_begin", b"!dataset_table_end"


def read_dataset(path: Path) -> Measured:
    """Its subsets become the samples' attributes, and its IDENTIFIER column its annotation."""
    genes: list[str] = []

    def noting_genes(table: Iterator[bytes]) -> Iterator[bytes]:
        for block in table:
            cells = (line.split(b"\t", 2)[1] for line in io.BytesIO(block) if b"\t" in line)
            genes.extend(cell.decode(errors="replace") for cell in cells)
            yield block

    with opened(path) as stream:
        head = takewhile(lambda line: not line.startswith(_BEGIN), stream)
        found = list(entities(io.BufferedReader(io.BytesIO(b"".join(head)))))
        fields: dict[str, list[str]] = defaultdict(list)
        for entity in found:
            fields |= entity.fields if entity.kind == "DATASET" else {}
        names = decode(stream.readline()).rstrip().split("\t")
        wanted = [index for index, name in enumerate(names) if name.startswith("GSM")]
        if not wanted:
            raise incomplete("it has no table of values")
        layout = Layout(names, wanted, has_short_rows=True)
        probes, values = read_numbers(noting_genes(last_table(_END, stream)), layout)
    samples = [names[index] for index in wanted]
    # As in: Value for GSM1: its title; src: its source
    texts = [
        found[-1].columns.get(name, "").partition(": ")[2].split("; src: ") for name in samples
    ]
    rows = {
        "geo_accession": [samples],
        "title": [[text[0] for text in texts]],
        "source_name_ch1": [[" ".join(text[1:2]) for text in texts]],
        "characteristics_ch1": [
            _subset(each.fields, samples) for each in found if each.kind == "SUBSET"
        ],
    }
    shared = {"organism_ch1": "sample_organism", "type": "sample_type", "platform_id": "platform"}
    shared |= {"channel_count": "channel_count", "data_processing": "value_type"}
    rows |= {key: [[value] * len(samples) for value in fields[own]] for key, own in shared.items()}
    symbols = pl.Series("symbols", genes, pl.String).str.split("///")
    annotation = pl.DataFrame([probes, symbols]).with_columns(ids=pl.lit([], pl.List(pl.String)))
    return replace(
        described(Header(fields, rows)), probes=probes, values=values, annotation=annotation
    )


def _subset(fields: dict[str, list[str]], samples: list[str]) -> list[str]:
    members = {name.strip() for names in fields["sample_id"] for name in names.split(",")}
    label = f"{' '.join(fields['type'])}: {' '.join(fields['description'])}"
    return [label if name in members else "" for name in samples]
