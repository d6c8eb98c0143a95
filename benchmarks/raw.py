"""Compare the values from simulated raw arrays of full size with those of affy and limma.

    uv run python -m benchmarks.raw

R needs affy, makecdfenv and limma.
"""

import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from crosscohort.raw.reading import read_raw
from tests import raw_files
from tests.raw_files import write


def simulate_affymetrix(folder):
    """Thirty arrays of the size of HG-U133A."""
    rng = np.random.default_rng(1)
    chip = raw_files.design(rng, [20] * 40 + [11] * 21_763 + [16] * 480, 712, 712)
    write(folder / "Sim-1A.CDF", raw_files.binary_cdf(chip))
    for index, array in enumerate(raw_files.hybridised(rng, chip, [0.25] * 30)[0]):
        write(folder / f"a{index:02}.CEL.gz", raw_files.binary_cel(chip, array))


def simulate_others(folder):
    rng = np.random.default_rng(2)
    write(folder / "beads.txt.gz", raw_files.bead_tables(rng, 47_000, 48, 770)[0])
    for colours in ("g", "gr"):
        for index, content in enumerate(raw_files.agilent_files(rng, 45_000, 8, colours)):
            write(folder / f"{colours}_{index}.txt.gz", content)


def difference(folder, job, probes, values):
    theirs = pl.read_csv(folder / f"{job}.csv", infer_schema=False)
    theirs = probes.to_frame().join(
        theirs, left_on="probe", right_on=theirs.columns[0], maintain_order="left"
    )
    return np.abs(theirs[:, 1:].cast(pl.Float64).to_numpy() - values).max()


def main(folder):
    simulate_affymetrix(folder)
    simulate_others(folder)
    subprocess.run(["Rscript", Path(__file__).with_suffix(".R"), folder], check=True)
    raw = read_raw(sorted(folder.glob("*.CEL.gz")), cdf=folder / "Sim-1A.CDF")
    found = {
        "rma": (raw.measured.probes, raw.measured.values),
        "detection": (raw.measured.probes, raw.detection),
    }
    for job, pattern in {"illumina": "beads*", "one_colour": "g_*", "two_colour": "gr_*"}.items():
        measured = read_raw(sorted(folder.glob(pattern))).measured
        found[job] = measured.probes, measured.values
    for job, ours in found.items():
        print(f"{job}: {difference(folder, job, *ours):.0e}")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch))
