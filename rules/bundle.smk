PROVENANCE = Provenance(WIRE, WHOLE_RUN, bundles_inputs(config))


rule hash_inputs:
    """Do the slowest part of the lock early. It decides no result, so it needs no key."""
    input:
        tests=PLAN.files("once", PUBLISHED["tests"]),
        fetched=MATCHED_FETCHED,
    output:
        done=f"{TOP}/work/inputs.hashed",
    log:
        f"{TOP}/logs/hash_inputs.log",
    priority: -1
    conda:
        "../envs/crosscohort.yaml"
    resources:
        **demands(lambda _: PROVENANCE.hash_inputs()),
    params:
        task=lambda _: PROVENANCE.hash_inputs(),
    script:
        "../scripts/step.py"


rule lock:
    """Record the settings, the software, and a hash of each input and each table."""
    input:
        # Without the report, so that the two run side by side.
        tables=PROVENANCE.tables,
        hashed=rules.hash_inputs.output,
    output:
        lock=report(f"{TOP}/lock.json", "captions/lock.rst", category="Report"),
    log:
        f"{TOP}/logs/lock.log",
    priority: -1
    conda:
        "../envs/crosscohort.yaml"
    resources:
        **demands(lambda _: PROVENANCE.lock()),
    params:
        task=lambda _: PROVENANCE.lock(),
        key=lambda _: PLAN.key(PROVENANCE.lock()),
    script:
        "../scripts/step.py"


rule bundle:
    """Pack the results, the paper's files, the config, the lock and the inputs."""
    input:
        results=[*PROVENANCE.results, *rules.lock.output, *PLAN.files("once", *rules.paper.output)],
    output:
        bundle=f"{TOP}/bundle.zip",
    log:
        f"{TOP}/logs/bundle.log",
    conda:
        "../envs/crosscohort.yaml"
    resources:
        **demands(lambda _: PROVENANCE.bundle()),
    params:
        task=lambda _: PROVENANCE.bundle(),
        key=lambda _: PLAN.key(PROVENANCE.bundle()),
    script:
        "../scripts/step.py"
