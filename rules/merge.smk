rule merge_method:
    """Merge the studies' samples by one method, and test the result."""
    input:
        **PUBLISHED,
    output:
        de=f"{OUT}/merge/{{merge}}/de.tsv",
        expression=f"{OUT}/merge/{{merge}}/expression.tsv.gz",
        samples=f"{OUT}/merge/{{merge}}/samples.tsv",
        arrow=f"{WORK}/merge/{{merge}}.arrow",
        record=f"{WORK}/merge/{{merge}}.json",
    log:
        f"{OUT}/logs/merge/{{merge}}.log",
    conda:
        "../envs/crosscohort.yaml"
    params:
        task=WIRE.task(Plan.merge),
        key=WIRE.key(Plan.merge),
    script:
        "../scripts/step.py"


rule merge:
    """Just the tables of the studies and of the merged data."""
    input:
        rules.qc.input,
        STUDY_TABLES,
        PLAN.files("merge", *rules.merge_method.output),
