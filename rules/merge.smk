rule merge_method:
    """Merge the studies' samples by one method, and test the result."""
    input:
        designs=rules.publish.input.designs,
        genes=rules.publish.input.genes,
        records=rules.publish.output.records,
        tests=rules.publish.output.tests,
    output:
        de=f"{OUT}/merge/{{method}}/de.tsv",
        expression=f"{OUT}/merge/{{method}}/expression.tsv.gz",
        samples=f"{OUT}/merge/{{method}}/samples.tsv",
        arrow=f"{WORK}/merge/{{method}}.arrow",
        record=f"{WORK}/merge/{{method}}.json",
    log:
        f"{OUT}/logs/merge/{{method}}.log",
    conda:
        "../envs/crosscohort.yaml"
    params:
        task=lambda w: PLAN.merge(w.method),
        key=lambda w: PLAN.key(PLAN.merge(w.method)),
    script:
        "../scripts/step.py"


rule merge:
    """Just the tables of the studies and of the merged data."""
    input:
        rules.qc.input,
        rules.publish.output,
        expand(rules.merge_method.output, method=PLAN.merge_methods),
