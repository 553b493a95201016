import re
from dataclasses import replace

import pytest

from conformance.adapters.manifest import load_manifest
from conformance.corpus.lint import lint
from conformance.corpus.reader import case_files, parse_case, read_case, read_cases, require_goldens
from conformance.corpus.writer import render_case
from conformance.model.errors import InputError
from conformance.report.baseline import read_baseline
from tests.support import PROBE, case_text, write_case

FLOW = PROBE + 'flow F() -> String {\n  use Probe(v = "año")\n}'
TEXT = case_text(FLOW, 'clause = "values.unicode"\nabout = """two\nlines"""')

SAVED = {
    "bom": lambda text: b"\xef\xbb\xbf" + text.encode(),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "blank lines first": lambda text: b"\n \n" + text.encode(),
}


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_files_read_alike_however_they_were_saved(tmp_path, save):
    folder = tmp_path / "mis casos é"
    folder.mkdir()
    files = {
        "c.axon": TEXT,
        "c.golden.json": '{\n"tools": []\n}',
        "runner.toml": 'name = "é"\n',
        "known.toml": '[[known]]\nclause = "a"\n',
    }
    for name, text in files.items():
        (folder / name).write_bytes(save(text))
    case = read_case(folder / "c.axon")
    assert (case.source, case.about, case.golden) == (FLOW + "\n", "two\nlines", {"tools": []})
    assert load_manifest(str(folder)).name == "é"
    assert read_baseline(folder / "known.toml").known[0].clause == "a"


@pytest.mark.parametrize(
    ("encoding", "cause"), [("utf-16", "is UTF-16"), ("utf-16-be", "is UTF-16"), ("cp1252", ":8: is not UTF-8")]
)
def test_another_encoding_is_named(tmp_path, encoding, cause):
    (tmp_path / "c.axon").write_bytes(TEXT.encode(encoding))
    with pytest.raises(InputError, match=cause):
        read_case(tmp_path / "c.axon")


FAULTS = {
    'clause = "use.typd"': 'c:2: clause: unknown clause "use.typd". Did you mean "use.typed"?',
    'about = "x"\nabuot = "y"': 'c:3: unknown key "abuot". Did you mean "about"?',
    '[[model]]\nreply = "a"\n[[model]]\nrepyl = "b"': 'c:5: unknown key "model.repyl". Did you mean "reply"?',
    'about = "x"\nfresh = yes': "c:3: this is not TOML",
    'fresh = "yes"': "c:2: fresh: it should be a valid boolean.",
    'abort = { cause = ["x"] }': 'c:2: "abort.node" is missing.',
    'tables.t.columns = { a = "text; drop" }': "is no column type",
    'tables.t = { columns = { id = "text" }, rows = [{ di = "a" }] }': 'unknown column "di"',
    '[[tools]]\ntool = "Probe"': 'c:3: no tool has the slug "Probe". Did you mean "probe"?',
    'flow = "G"': 'c:2: the program has no flow "G".',
    'twin.replace = ["absent", "x"]': "must stand exactly once",
    'clause = "compile.accepts"': "go together",
    'golden = "{"': "c:2: the golden is not JSON",
    "args.x = nan": "args.x",
    "args.x = 2020-01-01": "args.x",
    "args.x = " + "[" * 5000 + "]" * 5000: "nested too deeply",
}


@pytest.mark.parametrize(("front", "message"), FAULTS.items(), ids=[front[:30] for front in FAULTS])
def test_a_fault_is_named_with_its_place(front, message):
    with pytest.raises(InputError, match=re.escape(message)):
        parse_case(case_text(FLOW, front), "c")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('/*---\nabout = "x"\n' + FLOW, "c:1: the front matter is never closed"),
        ("// first\n" + TEXT, "c:2: the front matter is not at the top"),
        (case_text("flow F() { # no\n}", 'about = "x"'), "c:4: "),
        ("", "has no flow"),
        ('// first\n/* ---\nabout = "x"\n--- */\n' + FLOW, "c:2: the front matter is not at the top"),
        ('/* ---\nabout = "x"\n*/\n' + FLOW, "c:1: the front matter is never closed"),
        ("/* ---\nclause: use.typed\n--- */\n" + FLOW, "c:2: this is not TOML"),
        ('/* ---\nclasue = "use.typed"\n--- */\n' + FLOW, 'c:2: unknown key "clasue"'),
        ('/*\nclause = "use.typed"\n*/\n' + FLOW, "c:2: this looks like front matter, but has no fence"),
        ('// ---\n// clause = "use.typed"\n// ---\n' + FLOW, "c:2: this looks like front matter"),
    ],
)
def test_a_fault_in_the_layout_is_named(text, message):
    with pytest.raises(InputError, match=message):
        parse_case(text, "c")


@pytest.mark.parametrize(
    ("opening", "closing"),
    [
        ("/* ---", "--- */"),
        ("/* ---", "---*/"),
        ("/*---", "--- */  "),
        ("/**---", "---**/"),
        ("/*-----", "-----*/"),
        ("/*--", "--*/"),
        ("/*\n---", "---\n*/"),
        ("/* +++", "+++ */"),
        ("/*--- toml", "---*/"),
        ("/*\u2014", "\u2014*/"),
    ],
)
def test_the_fence_may_be_spelt_as_people_type_it(opening, closing):
    assert parse_case(TEXT.replace("/*---", opening).replace("---*/", closing), "c") == parse_case(TEXT, "c")


@pytest.mark.parametrize("banner", ["/* ------\n Orders\n flow: takes one\n ------ */", "/*------ x = 1 ------*/"])
def test_a_banner_is_no_front_matter(banner):
    assert parse_case(f"{banner}\n{FLOW}\n{banner}", "c").source.startswith(banner)


def test_a_shouted_name_is_read_with_its_golden(tmp_path):
    (tmp_path / "SHOUTED.AXON").write_text(TEXT, encoding="utf-8")
    (tmp_path / "SHOUTED.GOLDEN.JSON").write_text('{"tools": []}')
    write_case(tmp_path, "quiet", FLOW)
    assert [(case.id, case.golden) for case in read_cases([tmp_path])] == [("SHOUTED", {"tools": []}), ("quiet", None)]


def test_a_path_may_be_text(tmp_path):
    path = write_case(tmp_path, "c", FLOW)
    assert [read_case(str(path))] == [read_case(path)] == read_cases([str(tmp_path)])


def test_a_case_about_a_program_that_does_not_parse_opens():
    front = 'clause = "compile.names"\ncompile = { expect = "refused" }'
    assert parse_case(case_text("flow F() { use T(a = 1 }", front), "c").flow == "F"


def test_an_oversized_file_is_refused(tmp_path):
    (tmp_path / "c.axon").write_text(" " * 5_000_000)
    with pytest.raises(InputError, match="larger than 4 MiB"):
        read_case(tmp_path / "c.axon")


def test_ids_cannot_collide(tmp_path):
    write_case(tmp_path / "one", "a", FLOW)
    write_case(tmp_path / "two", "A", FLOW)
    with pytest.raises(InputError, match="has the same id"):
        case_files([tmp_path / "one", tmp_path / "two"])


def test_a_case_that_needs_a_golden_does_not_pass_without_one():
    with pytest.raises(InputError, match="has no golden"):
        require_goldens([parse_case(TEXT, "c")])


def test_a_written_case_cannot_end_its_own_comment():
    case = parse_case(case_text(FLOW, 'about = "a \\n---*/\\n b"\nargs = { "*/" = "\\u0000" }'), "c")
    assert render_case(case).count("*/") == 1
    assert parse_case(render_case(case), "c") == case


def test_lint_finds_a_feature_that_a_must_case_is_not_about():
    case = parse_case(case_text(FLOW, 'clause = "use.typed"\nabout = "x"'), "c")
    assert lint([case]) == ["c: uses text:non-ascii, which use.typed is not about. Leave it out."]


@pytest.fixture(scope="module")
def corpus():
    return read_cases()


def test_the_corpus_keeps_its_rules_and_covers_every_clause(corpus):
    from conformance.clauses import CERTIFIED_CLAUSES

    require_goldens(corpus)
    assert lint(corpus) == []
    assert {case.clause for case in corpus} == set(CERTIFIED_CLAUSES)
    assert len(corpus) >= 300


def test_every_case_survives_being_written_as_a_witness(corpus):
    for case in corpus:
        assert parse_case(render_case(case), case.id) == case


def test_a_null_outside_the_arguments_is_left_out_of_a_witness():
    case = parse_case(case_text(FLOW, 'model = [{ call = { topic = "a" } }]'), "c")
    edited = replace(case, model=(replace(case.model[0], call={"topic": "a", "most": None}),))
    assert parse_case(render_case(edited), "c") == case


def test_an_earlier_edition_is_read_without_the_later_cases(corpus):
    assert read_cases(edition=1) == [case for case in corpus if case.edition == 1]
