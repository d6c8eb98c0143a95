"""Which jobs a change reruns: all that it can affect, and no others."""

import ast
import gzip
import os
import re
import shutil
from pathlib import Path

import pytest

from crosscohort.planning.fingerprint import summary
from crosscohort.reproduce import content
from tests.helpers import EXAMPLE, ROOT, example_config, read_tsv, row, snakemake
from tests.simulate import matrix_path, platform_paths

LOCAL = {"mirror": "mirror"}
POOLING = {"publish", "hand_out", "meta/random-effects", "meta/replicated"}
COMBINING = POOLING | {"merge/combat", "appraise", "quality", "report", "hash_inputs", "lock"}
STUDIES = {f"study/GSE90000{n}" for n in range(1, 5)}


@pytest.fixture(scope="module")
def finished_once(tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    shutil.copytree(EXAMPLE, folder / "mirror")
    snakemake(folder, example_config(**LOCAL))
    return folder


@pytest.fixture
def config(finished_once, tmp_path):
    """The config of a finished analysis, which has been moved into the working directory."""
    shutil.copytree(finished_once, tmp_path, dirs_exist_ok=True)
    return example_config(**LOCAL)


def rerun(config, *arguments, **options):
    """Run, and name the jobs that ran by their logs."""
    shutil.rmtree("out/logs")
    snakemake(Path.cwd(), config, *arguments, **options)
    return {str(log.relative_to("out/logs").with_suffix("")) for log in Path("out").rglob("*.log")}


def planned(config, **options):
    """Name the jobs that would run, at a fraction of the cost of running them."""
    text = snakemake(Path.cwd(), config, "--dry-run", "--quiet", "reason", **options)
    return set(re.findall(r"^ +log: out/logs/(.+)\.log$", text, re.MULTILINE))


def change_in_place(path, old, new):
    """Edit a file, then hide the edit by putting its time back."""
    stat, text = path.stat(), gzip.decompress(path.read_bytes())
    assert old in text
    path.write_bytes(gzip.compress(text.replace(old, new)))
    os.utime(path, ns=(stat.st_atime_ns, stat.st_mtime_ns))


def test_a_second_run_does_nothing_even_after_touching_and_reordering(config):
    matrix_path(Path("mirror"), "GSE900001").touch()
    config["studies"]["GSE900001"] = dict(reversed(config["studies"]["GSE900001"].items()))
    assert rerun(config | {"significance": {"fdr": 0.05}}) == set()


def test_removing_a_study_removes_its_tables_and_adding_it_runs_no_other(config):
    study = config["studies"].pop("GSE900002")
    Path("out/studies/GSE900001/mine.txt").write_text("a note of the user's")
    assert planned(config) == COMBINING
    rerun(config, "meta")
    assert not Path("out/studies/GSE900002").exists()
    assert Path("out/studies/GSE900001/mine.txt").exists()
    config["studies"]["GSE900002"] = study
    assert planned(config) == COMBINING | {"study/GSE900002"}


def test_the_lock_finds_the_studies_files_hashed(config, monkeypatch):
    shutil.rmtree("resources/digests")
    Path("out/work/inputs.hashed").unlink()
    assert rerun(config, "hash_inputs") == {"hash_inputs"}
    monkeypatch.delattr(content, "_hashes")
    assert set(content.content(matrix_path(Path("mirror"), "GSE900001"))) == {"values", "samples"}


def test_changing_a_meta_analysis_method_retests_no_study(config):
    config["meta"] = {"methods": ["random-effects", "fisher", {"name": "replicated", "r": 2}]}
    assert planned(config) == {"meta/fisher", "meta/replicated", "report", "lock"}


def test_changing_the_thresholds_retests_nothing(config):
    assert rerun(config | {"significance": {"fdr": 0.2, "min_effect": 1.5}}) == {
        "appraise",
        "quality",
        "report",
        "lock",
    }
    table = read_tsv("out/meta/random-effects.tsv")
    found = table.filter((table["fdr"] <= 0.2) & (table["effect"].abs() >= 1.5)).height
    assert f"random-effects: {found} of" in Path("out/summary.txt").read_text()


@pytest.mark.parametrize("records", ["kept", "deleted"])
def test_swapping_the_labels_is_never_missed(config, records):
    before = row(read_tsv("out/studies/GSE900004/de.tsv"), "SIM1")["effect"]
    config["studies"]["GSE900004"] |= {"case": "control", "control": "case"}
    if records == "deleted":
        shutil.rmtree(".snakemake")
    assert rerun(config, "meta") == POOLING | (
        {"study/GSE900004"} if records == "kept" else STUDIES
    )
    assert row(read_tsv("out/studies/GSE900004/de.tsv"), "SIM1")["effect"] == pytest.approx(-before)


def test_a_changed_series_is_noticed_even_if_its_time_is_not_newer(config):
    change_in_place(matrix_path(Path("mirror"), "GSE900002"), b"age: ", b"age: 1")
    assert rerun(config, "meta") == POOLING | {"study/GSE900002"}
    assert read_tsv("out/studies/GSE900002/samples.tsv")["age"].min() > 100


def test_a_changed_platform_remaps_the_studies_on_it(config):
    change_in_place(Path("mirror", platform_paths("GPL90002")[1]), b"\tSIM2\n", b"\t\n")
    assert rerun(config, "meta") & STUDIES == {"study/GSE900003", "study/GSE900004"}
    assert row(read_tsv("out/meta/replicated.tsv"), "SIM2")["studies"] == 2


def test_changed_code_reruns_the_steps_that_use_it(config, tmp_path):
    clone = tmp_path / "clone"
    for part in ("src", "rules", "scripts", "envs", "profiles"):
        shutil.copytree(ROOT / part, clone / part)
    shutil.copy(ROOT / "Snakefile", clone)
    options = {"home": clone, "env": os.environ | {"PYTHONPATH": str(clone / "src")}}

    def edit(name, old, new):
        path = clone / "src" / "crosscohort" / name
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))

    edit("stats/linear.py", '"""Least squares', '# A comment.\n"""Reworded: least squares')
    assert planned(config, **options) == set()
    edit("report/templates/report.html", "<h2 id", "<h2  id")
    drawing = {"quality", "report", "lock"}
    assert planned(config, **options) == drawing
    edit("meta/pvalues.py", "counts // 2 + 1", "counts // 2")
    # A merge can hand genes to the meta-analysis, so it uses that code too.
    assert planned(config, **options) == {"meta/replicated", "merge/combat"} | drawing
    edit("stats/linear.py", "1e-10", "1e-9")
    assert planned(config, **options) > STUDIES


def test_a_sample_in_two_series_counts_once(config):
    change_in_place(matrix_path(Path("mirror"), "GSE900003"), b"GSM90000201", b"GSM90000001")
    assert rerun(config) == COMBINING | {"study/GSE900003"}
    samples = read_tsv("out/studies/GSE900003/samples.tsv")
    assert samples.filter(~samples["included"]).select("sample", "reason").rows() == [
        ("GSM90000001", "duplicate: counted in GSE900001"),
        ("GSM90000211", "its partner is missing or left out"),
    ]
    assert read_tsv("out/studies/GSE900003/de.tsv").select("cases", "controls").row(0) == (9, 9)
    assert read_tsv("out/merge/combat/samples.tsv").height == 80
    assert "GSE900003: It shares 1 sample with GSE900001" in Path("out/summary.txt").read_text()

    del config["studies"]["GSE900001"]
    assert not rerun(config, "meta") & STUDIES
    assert read_tsv("out/studies/GSE900003/samples.tsv")["included"].all()


def test_gene_filters_come_after_the_variance_prior_and_retest_nothing(config):
    whole = read_tsv("out/studies/GSE900001/de.tsv")
    config["genes"] = {"drop_low_expression": 0.2, "drop_low_variance": 0.1, "exclude": ["old2"]}
    assert rerun(config, "meta", "merge") == POOLING | {"merge/combat"}
    kept = read_tsv("out/studies/GSE900001/de.tsv").join(whole, on="gene")
    assert 0.68 < kept.height / whole.height < 0.8
    assert kept["mean"].min() > whole["mean"].quantile(0.19)
    assert kept["p"].equals(kept["p_right"])
    assert not kept["fdr"].equals(kept["fdr_right"])
    for table in (
        "meta/random-effects.tsv",
        "merge/combat/de.tsv",
        "merge/combat/expression.tsv.gz",
    ):
        assert "900000002" not in read_tsv(f"out/{table}")["gene"]


@pytest.mark.parametrize(
    ("old", "new", "counts"),
    [
        ("Why.", "Why\n    not.", False),
        ("  # it's so", "\n\n    # so it is", False),
        ("# a\n", "# b\n", True),
        ("\n\nb", "\nb", True),
        ("#c", "#d", True),
        ("import os", "import sys", True),
        ("    return", "return", True),
    ],
)
def test_only_comments_and_docstrings_escape_the_hash_of_the_code(old, new, counts):
    code = (
        'def f():\n    """Why."""\n    import os  # it\'s so\n'
        '    x = """# a\n\nb"""\n    return "\\"#c"\n'
    )
    assert old in code
    assert (summary(code) != summary(code.replace(old, new))) == counts


def test_the_hash_sees_the_imports_and_the_texts_that_a_syntax_tree_has():
    for path in (ROOT / "src").rglob("*.py"):
        source = path.read_text(encoding="utf-8")
        nodes, imported = list(ast.walk(ast.parse(source))), set()
        for node in nodes:
            if isinstance(node, ast.Import):
                imported |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                imported |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
        own, names = summary(source)
        assert names == imported, path
        remarks = {node.value for node in nodes if isinstance(node, ast.Expr)}
        lines = source.encode().splitlines(keepends=True)
        for node in nodes:
            if isinstance(node, ast.Constant | ast.JoinedStr):
                before = (
                    b"".join(lines[: node.lineno - 1]) + lines[node.lineno - 1][: node.col_offset]
                )
                after = source.encode()[len(before) :]
                if after.startswith(b'"""'):
                    changed = summary((before + b'"""x' + after[3:]).decode())[0]
                    assert (changed == own) == (node in remarks), (path, node.lineno)
