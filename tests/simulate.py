"""Write simulated studies in GEO's formats. `python -m tests.simulate` remakes the example."""

import gzip
from pathlib import Path

import numpy as np

from crosscohort.sources.archive import gene_info_path, matrix_folder, platform_paths

GENES = 600
FIRST_ID = 900_000_001
# accession: platform, the attribute with the groups, its values, cases, controls, logged
SERIES = {
    "GSE900001": ("GPL90001", "disease state", ("disease", "healthy"), 12, 10, True),
    "GSE900002": ("GPL90001", "diagnosis", ("Patient", "Control"), 9, 9, False),
    "GSE900003": ("GPL90002", "tissue", ("lesion", "normal"), 10, 10, True),
    "GSE900004": ("GPL90002", "status", ("case", "control"), 14, 8, True),
}


def true_effects():
    """In within-group SDs: SIM1 to SIM30 are up, SIM31 to SIM60 down, and the rest unchanged."""
    sizes = np.linspace(2.2, 0.7, 30)
    return np.concatenate([sizes, -sizes, np.zeros(GENES - 60)])


def write_gz(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzip.compress(("\n".join(lines) + "\n").encode(), mtime=0))
    return path


def series_lines(accession, platform, probes, values, fields, first_sample=1):
    """A series matrix. `fields` lists (key, one cell a sample) for its !Sample_ lines."""
    count = values.shape[1]
    samples = [f"GSM{first_sample + index}" for index in range(count)]

    def row(key, cells):
        return "\t".join([key, *(f'"{cell}"' for cell in cells)])

    return [
        row("!Series_title", [f"Simulated series {accession}: not real data"]),
        row("!Series_geo_accession", [accession]),
        row("!Series_platform_id", [platform]),
        "",
        row("!Sample_geo_accession", samples),
        row("!Sample_type", ["RNA"] * count),
        row("!Sample_organism_ch1", ["Homo sapiens"] * count),
        *(row(f"!Sample_{key}", cells) for key, cells in fields),
        row("!Sample_platform_id", [platform] * count),
        "!series_matrix_table_begin",
        row('"ID_REF"', samples),
        *(
            "\t".join([f'"{probe}"', *("null" if np.isnan(x) else f"{x:.4g}" for x in numbers)])
            for probe, numbers in zip(probes, values, strict=True)
        ),
        "!series_matrix_table_end",
    ]


def matrix_path(root, accession):
    return root / matrix_folder(accession) / f"{accession}_series_matrix.txt.gz"


def write_mirror(root, seed=1):
    rng = np.random.default_rng(seed)
    genes = [f"9606\t{FIRST_ID + g}\tSIM{g + 1}\tOLD{g + 1}" for g in range(GENES)]
    write_gz(root / gene_info_path("human"), ["#tax_id\tGeneID\tSymbol\tSynonyms", *genes])
    platforms = {name: _write_platform(root, name, rng) for name in ("GPL90001", "GPL90002")}
    level, sd = 4 + rng.gamma(4, 0.9, GENES), 0.4 * np.sqrt(8 / rng.chisquare(8, GENES))
    for index, (accession, plan) in enumerate(SERIES.items()):
        platform, attribute, (case_label, control_label), cases, controls, logged = plan
        probes, gene_of = platforms[platform]
        case = np.arange(cases + controls) < cases
        effect = true_effects() + rng.normal(0, 0.12, GENES)
        signal = rng.normal(size=(GENES, case.size)) + np.outer(effect, case)
        titles = [f"simulated sample {n + 1}" for n in range(case.size)]
        if accession == "GSE900003":
            signal += np.tile(rng.normal(0, 0.7, (GENES, cases)), 2)
            titles = [f"simulated donor D{n % cases + 1}, biopsy {n + 1}" for n in range(case.size)]
        values = (level[:, None] + sd[:, None] * signal)[gene_of]
        values += (
            rng.normal(0, 0.5, (len(probes), 1)) + rng.normal(0, 0.1, values.shape) + index / 3
        )
        if accession == "GSE900004":
            values[rng.random(values.shape) < 0.01] = np.nan
        fields = [
            ("title", titles),
            (
                "characteristics_ch1",
                [f"{attribute}: {case_label if c else control_label}" for c in case],
            ),
            ("characteristics_ch1", [f"age: {age}" for age in rng.integers(25, 80, case.size)]),
        ]
        values = values if logged else np.exp2(values)
        lines = series_lines(accession, platform, probes, values, fields, 90_000_001 + 100 * index)
        write_gz(matrix_path(root, accession), lines)


def _write_platform(root, name, rng):
    """GPL90001 is NCBI's annotation, with IDs. GPL90002 is a submitter's, with some old symbols."""
    covered = np.arange(GENES) if name == "GPL90001" else np.arange(GENES - 40)
    gene_of = np.concatenate([covered, rng.choice(covered, 150)])
    probes = [f"{name[-1]}{row:04d}_at" for row in range(len(gene_of))]
    if name == "GPL90001":
        header, cells = "Gene symbol\tGene ID", [f"SIM{g + 1}\t{FIRST_ID + g}" for g in gene_of]
    else:
        header, cells = "Symbol", [f"{'SIM' if g % 9 else 'OLD'}{g + 1}" for g in gene_of]
    cells[-30:] = ["SIM1///SIM2"] * 10 + [""] * 20
    lines = [
        f"^PLATFORM = {name}",
        "!Platform_title = Simulated array: not a real platform",
        "!platform_table_begin",
        f"ID\t{header}",
        *map("\t".join, zip(probes, cells, strict=True)),
        "!platform_table_end",
    ]
    write_gz(root / platform_paths(name)[name != "GPL90001"], lines)
    return probes, gene_of


if __name__ == "__main__":
    write_mirror(Path("resources/example"))
