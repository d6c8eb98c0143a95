rule study:
    """Read, label, check, map and test one study."""
    input:
        history=str(SESSION.history),
        fetched=lambda w: rules.fetch.output if w.study in PLAN.pending else [],
    output:
        qc=f"{OUT}/qc/{{study}}.tsv",
        arrays=f"{WORK}/studies/{{study}}/arrays.arrow",
        design=f"{WORK}/studies/{{study}}/design.arrow",
        genes=f"{WORK}/studies/{{study}}/genes.arrow",
        record=f"{WORK}/studies/{{study}}/record.json",
        test=f"{WORK}/studies/{{study}}/test.arrow",
    log:
        f"{OUT}/logs/study/{{study}}.log",
    conda:
        "../envs/crosscohort.yaml"
    params:
        task=lambda w: PLAN.study(w.study),
        key=lambda w: PLAN.key(PLAN.study(w.study)),
    script:
        "../scripts/step.py"


rule qc:
    """Just the checks of each study's arrays."""
    input:
        expand(rules.study.output.qc, study=PLAN.studies),
