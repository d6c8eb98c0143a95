import sys
from pathlib import Path

sys.path.append(f"{workflow.current_basedir}/src")  # a clone that is not installed
from crosscohort.starting import lasting_objects

with lasting_objects():
    from crosscohort.planning.plan import Plan
    from crosscohort.planning.provenance import Provenance
    from crosscohort.planning.resources import demands
    from crosscohort.planning.session import Session, bundles_inputs, plan_for
    from crosscohort.planning.wiring import Wiring

IS_MAIN = workflow.is_main_process  # and not one job of it, on a cluster's node
PLAN = plan_for(config, workflow.overwrite_configfiles, workflow.current_basedir, IS_MAIN)
WIRE = Wiring(PLAN)
TOP, OUT, WORK = PLAN.config.output, WIRE.folder, f"{WIRE.folder}/work"
SESSION = Session(Path(TOP))
if IS_MAIN:
    SESSION.claim(workflow.output_settings.dryrun)


report: "rules/captions/workflow.rst"


wildcard_constraints:
    **dict.fromkeys(["check", "contrast", "merge", "meta", "moderator", "study"], "[^/]+"),


# Rules add to these: the report's chapters, as (wildcard, file), and the files that users get.
CHAPTERS, RESULTS = [], []


include: "rules/fetch.smk"
include: "rules/study.smk"
include: "rules/publish.smk"
include: "rules/meta.smk"
include: "rules/merge.smk"
include: "rules/appraise.smk"
include: "rules/quality.smk"
include: "rules/prediction.smk"
include: "rules/interpretation.smk"
include: "rules/report.smk"


WHOLE_RUN = flatten(
    [
        ARRAY_TABLES,
        rules.meta.input,
        rules.merge.input,
        PLAN.files("combined", *rules.appraise.output),
        PLAN.files("check", *rules.check.output),
        RESULTS,
        REPORTS,
    ]
)


include: "rules/bundle.smk"


rule all:
    """Everything, up to the report and the lock."""
    default_target: True
    input:
        report(f"{TOP}/report.html", "rules/captions/report.rst", category="Report"),
        WHOLE_RUN,
        rules.lock.output,


onstart:
    SESSION.start(rules.all.input)


onsuccess:
    SESSION.end()
    SESSION.print_summary()


onerror:
    SESSION.end()
    SESSION.print_errors()
