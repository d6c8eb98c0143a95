rule fetch:
    output:
        done=temp(f"{WORK}/fetched"),
    log:
        f"{OUT}/logs/fetch.log",
    """Download what the cache lacks. The cache is no output, so a failed rerun cannot lose it."""
    localrule: True
    conda:
        "../envs/crosscohort.yaml"
    params:
        task=PLAN.fetch(),
        key=PLAN.key(PLAN.fetch()),
    script:
        "../scripts/step.py"
