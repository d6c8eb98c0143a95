rule report:
    """Write the report and the lines that end the run."""
    input:
        arrays=expand(rules.study.output.arrays, study=PLAN.studies),
        influence=rules.appraise.output.arrow if PLAN.combines else [],
        merged=expand(rules.merge_method.output.arrow, method=PLAN.merge_methods),
        merges=expand(rules.merge_method.output.record, method=PLAN.merge_methods),
        meta=expand(rules.meta_method.output.arrow, method=PLAN.meta_methods),
        records=rules.publish.output.records,
        tests=rules.publish.output.tests,
    output:
        page=f"{OUT}/report.html",
        summary=f"{OUT}/summary.txt",
    log:
        f"{OUT}/logs/report.log",
    conda:
        "../envs/crosscohort.yaml"
    params:
        task=PLAN.report(),
        key=lambda w: PLAN.key(PLAN.report()),
    script:
        "../scripts/step.py"
