rule publish:
    """Count each sample once, filter genes, and write every study's tables."""
    input:
        designs=expand(rules.study.output.design, study=PLAN.studies),
        genes=expand(rules.study.output.genes, study=PLAN.studies),
        records=expand(rules.study.output.record, study=PLAN.studies),
        tests=expand(rules.study.output.test, study=PLAN.studies),
    output:
        de=expand(f"{OUT}/studies/{{study}}/de.tsv", study=PLAN.studies),
        samples=expand(f"{OUT}/studies/{{study}}/samples.tsv", study=PLAN.studies),
        records=f"{WORK}/records.json",
        tests=f"{WORK}/tests.arrow",
    log:
        f"{OUT}/logs/publish.log",
    conda:
        "../envs/crosscohort.yaml"
    threads: 2
    params:
        task=PLAN.publish(),
        key=lambda w: PLAN.key(PLAN.publish()),
    script:
        "../scripts/step.py"
