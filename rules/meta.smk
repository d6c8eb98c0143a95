rule meta_method:
    """Combine the studies' tests by one method."""
    input:
        tests=rules.publish.output.tests,
    output:
        table=f"{OUT}/meta/{{method}}.tsv",
        arrow=f"{WORK}/meta/{{method}}.arrow",
    log:
        f"{OUT}/logs/meta/{{method}}.log",
    conda:
        "../envs/crosscohort.yaml"
    params:
        task=lambda w: PLAN.meta(w.method),
        key=lambda w: PLAN.key(PLAN.meta(w.method)),
    script:
        "../scripts/step.py"


rule meta:
    """Just the tables of the studies and of the meta-analysis."""
    input:
        rules.qc.input,
        rules.publish.output,
        expand(rules.meta_method.output, method=PLAN.meta_methods),
