localrules:
    fetch,


rule fetch:
    """Download what the cache lacks. The cache is no output, so a failed rerun cannot lose it."""
    output:
        done=temp(f"{TOP}/work/fetched"),
    log:
        f"{TOP}/logs/fetch.log",
    conda:
        "../envs/crosscohort.yaml"
    params:
        task=PLAN.fetch(),
        key=PLAN.key(PLAN.fetch()),
    script:
        "../scripts/step.py"
