from crosscohort.steps.job import run

run(snakemake)
