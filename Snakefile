import sys
from pathlib import Path

sys.path.append(f"{workflow.current_basedir}/src")  # a clone that is not installed
from crosscohort.planning.session import Session, plan_for

PLAN = plan_for(config, workflow.overwrite_configfiles, workflow.current_basedir)
OUT = PLAN.output
WORK = f"{OUT}/work"
SESSION = Session(Path(OUT))
if workflow.is_main_process:
    SESSION.check_history()


wildcard_constraints:
    study="[^/]+",
    method="[^/]+",


include: "rules/fetch.smk"
include: "rules/study.smk"
include: "rules/publish.smk"
include: "rules/meta.smk"
include: "rules/merge.smk"
include: "rules/appraise.smk"
include: "rules/report.smk"


rule all:
    """Everything, up to the report."""
    default_target: True
    input:
        rules.qc.input,
        rules.meta.input,
        rules.merge.input,
        INFLUENCE,
        rules.report.output,


onstart:
    SESSION.start(rules.all.input)


onsuccess:
    SESSION.print_summary()


onerror:
    SESSION.print_errors()
