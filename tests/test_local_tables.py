"""Users' own tables, as they really save them."""

from pathlib import Path

import numpy as np
import pytest
from polars.testing import assert_frame_equal

from crosscohort.errors import InputError
from crosscohort.sources.local_table import read_expression
from tests.helpers import EXAMPLE, prepared, said

VALUES = np.random.default_rng(0).normal(8, 1.5, (80, 8)).round(2)
NAMES = [f"S{n}" for n in range(1, 9)]
GENES = [f"SIM{n}" for n in range(1, 81)]
SHEET = {
    "group": ["case"] * 4 + ["control"] * 4,
    "age": ["51", "62.5", "47", "70", "55", "66", "43", "59"],
    "donor": list("abcdabcd"),
    "site": ["x", "x", "x", "y", "x", "y", "y", "y"],
}


def table(rows):
    return "".join("\t".join(map(str, cells)) + "\n" for cells in rows)


def expression(values=VALUES, genes=GENES, header="gene"):
    return table(
        [[header, *NAMES], *([gene, *row] for gene, row in zip(genes, values, strict=True))]
    )


def sheet(**changes):
    columns = {"sample": NAMES} | SHEET | changes
    return table([columns, *zip(*columns.values(), strict=True)])


def run(values=None, samples=None, genes=None, **settings):
    Path("values.txt").write_bytes((values or expression()).encode())
    Path("samples.txt").write_bytes((samples or sheet()).encode())
    files = {"expression": "values.txt", "samples": "samples.txt"}
    labels = {"column": "group", "case": "case", "control": "control"}
    return prepared(files | labels | settings, genes, str(EXAMPLE))


def quoted(text):
    return "".join('"' + line.replace("\t", '","') + '"\n' for line in text.splitlines())


FORMS = {
    "commas": lambda text: text.replace("\t", ","),
    "semicolons and decimal commas": lambda text: text.replace("\t", ";").replace(".", ","),
    "tabs and decimal commas": lambda text: text.replace(".", ","),
    "spaces": lambda text: text.replace("\t", " "),
    "padded": lambda text: text.replace("\t", " , "),
    "quoted": quoted,
    "macintosh": lambda text: text.replace("\n", "\r"),
    "columns reversed": lambda text: table(line.split("\t")[::-1] for line in text.splitlines()),
    "empty first column": lambda text: table(["", line] for line in text.splitlines()),
    "row numbers": lambda text: table([n or "", line] for n, line in enumerate(text.splitlines())),
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "title": lambda text: "Our study, May 2020\n\n" + text,
    "padded title": lambda text: "Our study\t\t\t\t\n" + text,
    "remarks": lambda text: "# exported\n" + text + "\nEnd of table\n",
    "empty rows": lambda text: "\n" + text.replace("\n", "\n\t\t\t\t\n\n", 3),
    "empty last column": lambda text: text.replace("\n", "\t\n"),
    "no last line end": str.rstrip,
    "R row names": lambda text: text.partition("\t")[2],
    "pandas index": lambda text: "\t" + text.partition("\t")[2],
    "lower-case header": lambda text: (
        text.partition("\n")[0].lower() + "\n" + text.partition("\n")[2]
    ),
    "rows reversed": lambda text: table(
        [line] for line in text.splitlines()[:1] + text.splitlines()[:0:-1]
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_any_ordinary_form_gives_the_result_of_the_clean_file(form):
    clean = run(covariates=["age"])[2]
    assert_frame_equal(run(FORMS[form](expression()), covariates=["age"])[2], clean)
    assert_frame_equal(run(samples=FORMS[form](sheet()), covariates=["age"])[2], clean)


def test_a_row_of_totals_is_no_gene():
    totalled = expression([*VALUES, VALUES.sum(axis=0)], [*GENES, "Total"])
    assert_frame_equal(run(totalled)[2], run()[2])


@pytest.mark.parametrize(("label", "doubted"), [("cases", True), ("non-case", False)])
def test_a_label_that_nearly_matches_raises_a_doubt(label, doubted):
    record = run(samples=sheet(group=[label, *SHEET["group"][1:]]))[1]
    assert any(note.doubt and label in note.text for note in record.notes) == doubted


def test_names_and_labels_match_in_any_case_and_spacing():
    untidy = sheet(
        group=["Case", " CASE ", "case.", "case", "Control", "control", "control", "control"]
    )
    assert_frame_equal(run(samples=untidy, column=" Group ", case="CASE")[2], run()[2])


@pytest.mark.parametrize(
    ("values", "samples", "message"),
    [
        (expression()[:-20], None, 'row "SIM80" has [5-6] cells'),
        (expression().replace("S2", "S1"), None, 'more than one column is called "S1"'),
        (expression().replace("\tS", "\tX"), None, "none of its columns"),
        (expression([[f"{x:,.0f}" for x in row] for row in VALUES * 1000]), None, "thousands"),
        ("\0g\0e\0n\0e", None, "not UTF-8 text"),
        (expression(np.column_stack([2 ** VALUES[:, 0], VALUES[:, 1:]])), None, "S1 look linear"),
        (expression(VALUES / 20), None, "cannot be told"),
        (None, sheet(sample=["S1", *NAMES[:-1]]), 'more than one sample is called "S1"'),
        (None, sheet(site=['"x', *"xxxxxxx"]), "unpaired quote"),
    ],
    ids=lambda value: value[:20] if value and "\n" not in value and "\0" not in value else "",
)
def test_what_is_broken_or_ambiguous_is_refused(values, samples, message):
    with pytest.raises(InputError, match=f"^study: .*{message}"):
        run(values, samples)


@pytest.mark.parametrize(
    ("scale", "convert"),
    [(None, np.exp2), ("log10", lambda x: x * np.log10(2)), ("ln", lambda x: x * np.log(2))],
)
def test_every_scale_ends_as_log2(scale, convert):
    converted = run(expression(convert(VALUES)), scale=scale)[0]
    np.testing.assert_allclose(converted.values, run()[0].values)


def test_every_sample_left_out_has_its_reason():
    samples = sheet(age=["NA", *SHEET["age"][1:]], group=[*SHEET["group"][:7], "other"])
    record = run(samples=samples, covariates=["age"], exclude={"S2": "dropped"})[1]
    reasons = dict(zip(record.samples, record.reasons, strict=True))
    assert {name: reason for name, reason in reasons.items() if reason} == {
        "S1": "no value for age",
        "S2": "excluded: dropped",
        "S8": "in neither group",
    }


def test_where_acts_as_if_the_other_samples_were_absent():
    samples = sheet(site=list("xxxyxxxy"))
    wild = VALUES.copy()
    wild[:, [3, 7]] *= 1000
    genes = [gene for gene in GENES[:40] for _ in "ab"]
    kept = run(expression(wild, genes), samples, where={"site": "x"})[2]
    assert_frame_equal(
        kept, run(expression(VALUES, genes), samples, exclude={"S4": "", "S8": ""})[2]
    )


def test_a_sample_without_its_partner_is_left_out():
    study, record, _ = run(pair="donor", exclude={"S1": "failed"})
    assert study.samples == ["S2", "S3", "S4", "S6", "S7", "S8"]
    assert "partner" in record.reasons[4]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"column": "gruop"}, 'no attribute "gruop". Did you mean `group`'),
        ({"case": ["case", "cases"]}, 'group = "cases". Values seen: case .4., control .4.'),
        ({"case": {"matches": "^c"}}, "both `case` and `control` match S5"),
        ({"where": {"site": "z"}}, 'site = "z".*`where`'),
        ({"exclude": {"S9": "why"}}, '`exclude` names "S9"'),
        ({"pair": "site"}, 'pair "x" has 3 cases'),
        ({"pair": "age"}, "no case shares its `pair` value"),
        ({"batch": "group"}, "confounded"),
    ],
)
def test_a_setting_that_does_not_fit_the_samples_is_refused(settings, message):
    with pytest.raises(InputError, match=f"^study: .*{message}"):
        run(**settings)


def test_a_number_with_a_unit_does_not_become_categories():
    with pytest.raises(InputError, match=r'looks numeric.* has the value "51 years"'):
        run(samples=sheet(age=["51 years", *SHEET["age"][1:]]), covariates=["age"])


def test_batch_is_a_category_even_when_it_is_a_number():
    batch = ["1", "2", "9", "1", "2", "9", "9", "1"]
    by_name = run(samples=sheet(site=[f"b{n}" for n in batch]), covariates=["site"])[2].sort("gene")
    by_batch = run(samples=sheet(site=batch), batch="site")[2].sort("gene")
    np.testing.assert_allclose(by_batch["p"], by_name["p"], rtol=1e-9)


def test_old_symbols_and_ids_resolve_to_current_genes():
    genes = ["OLD1", "sim2", "900000003", "SIM4 /// SIM5", "NOPE", "1-Mar", *GENES[6:]]
    _, record, table = run(expression(genes=genes), genes={"reference": "ncbi"})
    assert table.sort("gene").select("gene", "symbol", "probe").rows()[:4] == [
        ("900000001", "SIM1", "OLD1"),
        ("900000002", "SIM2", "sim2"),
        ("900000003", "SIM3", "900000003"),
        ("900000007", "SIM7", "SIM7"),
    ]
    assert "77 of 80 rows (96%) map" in said(record)


def test_a_current_symbol_beats_a_synonym_and_a_shared_synonym_is_unmapped():
    rows = [["#tax_id", "GeneID", "Symbol", "Synonyms"]]
    rows += [[9606, n, f"SIM{n}", "SIM1|BOTH" if n in (2, 3) else "-"] for n in range(1, 81)]
    Path("info").write_text(table(rows))
    found = run(
        expression(genes=["SIM1", "BOTH", *GENES[3:], "SIM80"]), genes={"reference": "info"}
    )[2]
    assert sorted(map(int, found["gene"]))[:2] == [1, 4]


@pytest.mark.parametrize(
    ("genes", "message"),
    [
        ([f"{n}_at" for n in range(80)], "only 0 of its 80 rows.*`platform` or `probes`"),
        (list(range(1, 81)), "probe or row numbers"),
        ([gene.title() for gene in GENES], "like a mouse's"),
    ],
)
def test_rows_that_are_not_human_genes_never_pass_for_them(genes, message):
    with pytest.raises(InputError, match=message):
        run(expression(genes=genes), genes={"reference": "ncbi"})


@pytest.mark.parametrize(
    ("collapse", "score"),
    [("iqr", lambda x: np.ptp(np.quantile(x, [0.25, 0.75]))), ("max-mean", np.mean)],
)
def test_the_chosen_probe_is_the_best_by_the_rule(collapse, score):
    Path("map.csv").write_text("Probe,Symbol\n" + "".join(f"p{n},G{n // 4}\n" for n in range(80)))
    values = expression(genes=[f"p{n}" for n in range(80)])
    found = run(values, genes={"reference": "none", "collapse": collapse}, probes="map.csv")[2]
    for symbol, probe in found.select("symbol", "probe").iter_rows():
        first = 4 * int(symbol[1:])
        assert score(VALUES[int(probe[1:])]) == pytest.approx(
            max(map(score, VALUES[first : first + 4]))
        )


@pytest.mark.parametrize(
    ("text", "probes", "samples"),
    [
        ("a,b,gene\n1.5,2,TP53\n3,4.5,MYC\n", ["TP53", "MYC"], ["a", "b"]),
        ("probe,a,symbol\n1.1,2,TP53\n1.2,4.5,MYC\n", ["1.1", "1.2"], ["a"]),
        ("entrez,a,symbol\n7157,2,TP53\n4609,4.5,MYC\n", ["7157", "4609"], ["a"]),
    ],
)
def test_without_a_sample_table_values_are_not_taken_for_ids(tmp_path, text, probes, samples):
    (tmp_path / "t.csv").write_text(text)
    measured = read_expression(tmp_path / "t.csv")
    assert (measured.probes.to_list(), measured.samples.names) == (probes, samples)
