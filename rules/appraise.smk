rule appraise:
    """Compare each study with the others, and repeat the headline test without it."""
    input:
        tests=rules.publish.output.tests,
    output:
        table=f"{OUT}/appraise/studies.tsv",
        arrow=f"{WORK}/appraise.arrow",
    log:
        f"{OUT}/logs/appraise.log",
    conda:
        "../envs/crosscohort.yaml"
    params:
        task=PLAN.appraise(),
        key=lambda w: PLAN.key(PLAN.appraise()),
    script:
        "../scripts/step.py"


INFLUENCE = rules.appraise.output if PLAN.combines else []
