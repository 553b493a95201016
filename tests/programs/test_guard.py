import pytest
from hypothesis import given
from hypothesis import strategies as st

from conformance.corpus.addresses import NO_DATABASE
from conformance.corpus.reader import case_files, read_case
from conformance.language import parse, tokens, tree
from conformance.programs.cases.case_file import read_case_file
from conformance.programs.guard import Policy, as_written, guard
from conformance.programs.modules import Project
from conformance.programs.options import CheckOptions
from conformance.programs.outline import Outline, confirm
from conformance.programs.refusal import Refusal

REAL = "postgres://ann:hunter2@real.invalid/db"
PLAIN, CASE = Policy(), Policy(case=True, tables={"s"})
SHARED, SHARED_CASE = Policy(shared=True, variables=None), Policy(case=True, tables={"s"}, shared=True, variables=None)


def words(source):
    return " ".join(token.text for token in tokens(source)).strip()


@pytest.mark.parametrize("policy", [PLAIN, CASE, SHARED, SHARED_CASE])
@pytest.mark.parametrize(
    "fields",
    [
        f'connection: "{REAL}"',
        f'connection: "env:DSN" connection: "{REAL}"',
        f'connection: "{REAL}", connection: "env:DSN"',
        f'"connection": "{REAL}"',
        f'"conn\\ection" /* x */ : // y\n "{REAL}"',
        f'// connection: "env:DSN"\n connection: "{REAL}"',
        f'note: "}}" connection: "{REAL}"',
        f'connection: "env:DSN" replica: "{REAL}"',
        f'connection: "env:DSN" isolation: {{ connection: "{REAL}" }}',
        f'connection: "env:DSN" /* was "{REAL}" */',
        f'connection: "env:DSN\n{REAL}"',
        "",
    ],
)
def test_a_store_leads_to_our_database_and_nowhere_else(fields, policy):
    source = f"axonstore s {{ backend: postgresql {fields} }}\nflow F() {{ purge s }}\n"
    guarded = guard(source, policy).source
    assert words(guarded).count("connection") == 1
    assert parse(guarded).find(tree.Store, "s").connection == "env:DSN"
    assert "real" not in guarded
    assert tokens(guarded)[-2].line == tokens(source)[-2].line


@pytest.mark.parametrize("policy", [PLAIN, CASE])
@pytest.mark.parametrize(
    "fields",
    [
        'provider: http runtime: "https://real.invalid/x"',
        'provider: http runtime: "//real.invalid/x"',
        'provider: http runtime: "../../real"',
        'provider: http runtime: t runtime: "ht\\tps://real.invalid"',
        'provider: bash argv: ["real"] risk: safe',
        "provider: http provider: bash",
        '"provider": "scrape_http" scrape: { proxy: "http://real.invalid" }',
        "provider: native",
        "provider: http resource: real secret: real.key",
    ],
)
def test_a_tool_leads_to_our_spy(fields, policy):
    guarded = guard(f"tool T {{ {fields} parameters: {{ target: String }} }}", policy).source
    tool = parse(guarded).find(tree.Tool, "T")
    assert (tool.provider, tool.runtime or "T", [p.name for p in tool.parameters]) == ("http", "T", ["target"])
    assert "real" not in guarded
    assert "bash" not in guarded


@pytest.mark.parametrize(
    ("source", "named"),
    [
        ("import a.b", "import a"),
        ("upstream U from Vendor@v1 { }", "upstream U"),
        ("notify N { channel: sms }", "notify N"),
        ("deliver D { target: crm }", "deliver D"),
        ("socket S { protocol: P }", "socket S"),
        ('corpus C from mcp("a", "b")', "mcp"),
        ("teleport T { }", "teleport T"),
        ("type A teleport T { }", "teleport T"),
        ("run F() teleport T { }", "teleport T"),
        ('run F() webhook: "https://real.invalid"', "webhook"),
        ("run F(x: 1) teleport T", "teleport T"),
        ("run F() { }", "run F"),
        ("shield S : import @a.b", "import"),
        ("shield S : know { teleport T { } }", "know"),
        ("flow F() { output_to: }", "output_to"),
        ("know { notify N { } }", "notify N"),
        ("know { teleport T { } }", "teleport T"),
        ("know { , teleport T { } }", "know"),
        ("flow F() { know { tool T { provider: bash } } }", "tool T"),
        ("flow F() { know { import @a.b } }", "import"),
        ('flow F() { know { corpus C from mcp("a", "b") } }', "mcp"),
        ("persona P { x: { } axonstore s { } persona Q { y: } }", "axonstore s"),
        ('flow F() { fetch "https://real.invalid" }', "fetch"),
        ('flow F() { ingest "file:///real" into D }', "flow F"),
        ('shield S { webhook: "https://real.invalid" }', "shield S"),
        ('pix P { source: "/real/file" }', "pix P"),
        ('pix P { source: "a/../../real" }', "pix P"),
        ("axonstore s { backend: secrets }", "axonstore s"),
        ("scope S { depth: static_artifact depth: live_network }", "scope S"),
        (f'axonstore s {{ connection "{REAL}" }}', "axonstore s"),
    ],
)
def test_what_cannot_be_redirected_is_refused_by_name(source, named):
    with pytest.raises(Refusal) as refusal:
        guard(f"\n\n{source}", PLAIN)
    assert (f"`{named}`" in str(refusal.value), refusal.value.line) == (True, 3)
    assert "real.invalid" not in str(refusal.value)


def test_what_serves_listens_or_writes_files_is_left_out():
    guarded = guard(
        """axonendpoint E { path: "/x" execute: F backend: openai }
        daemon D() -> Unit { listen "cron:* * * * *" as tick { run F() } }
        memory M { store: persistent backend: redis }
        resource R { kind: https endpoint: crm.main }
        flow F() { listen Orders as o { step A { ask: "a" } } return "x" }
        run F() output_to: "real.json" effort: low""",
        PLAIN,
    )
    assert words(guarded.source) == words(
        "memory M { store: persistent } resource R { kind: https endpoint: axon_conformance.unset } "
        'flow F() { return "x" } run F() effort: low'
    )
    assert len(guarded.notes) == 5


def test_a_listen_that_cannot_be_cut_out_is_refused():
    with pytest.raises(Refusal, match="`listen Orders`"):
        guard("flow F() { teleport [ listen Orders as o { } ] }", PLAIN)


def test_a_listen_in_an_arm_of_a_stream_is_cut_out():
    guarded = guard('flow F() { step S { stream { on_chunk: { ask: "a" listen Orders as o { } } } } }', PLAIN)
    assert "listen" not in guarded.source


def test_a_program_past_the_limit_is_refused():
    with pytest.raises(Refusal, match="80 deep"):
        guard("flow F() { " + "if a { " * 50_000 + "}" * 50_001, PLAIN)


def test_a_declaration_in_a_comment_or_a_string_is_only_text():
    source = 'flow F() { step A { ask: "tool T { provider: bash } \\" import x" } } /**/ // import y'
    assert guard(source, PLAIN).source.strip() == source.partition(" /**/")[0]


@pytest.mark.parametrize(
    ("policy", "name", "connection"),
    [
        (CASE, "other", "env:UNSET"),
        (Policy(case=True, tables=(), variables=["UNSET"]), "other", NO_DATABASE),
        (SHARED_CASE, "other", NO_DATABASE),
        (SHARED_CASE, "s", "env:DSN"),
        (PLAIN, "other", "env:DSN"),
    ],
)
def test_a_variable_stays_only_where_it_is_known_to_be_unset(policy, name, connection):
    guarded = guard(f'axonstore {name} {{ backend: postgresql connection: "env:UNSET" }}', policy)
    assert parse(guarded.source).find(tree.Store, name).connection == connection


def test_a_running_server_keeps_its_own_flows_resources_and_tools():
    source = "resource R { kind: postgres endpoint: db.main } axonstore s { backend: postgresql resource: R } "
    program = parse(guard(source + "flow F() { purge s } run F()", SHARED).source)
    assert program.find(tree.Store, "s").resource is None
    assert [flow.name for flow in program.all(tree.Flow)] == [program.all(tree.Run)[0].flow] == ["Conformance_F"]
    for refused, policy in ((source, SHARED_CASE), ("flow F() { par { use Theirs() } }", SHARED)):
        with pytest.raises(Refusal, match="running server"):
            guard(refused, policy)


@pytest.mark.parametrize(
    "found",
    [
        {"tools": [{"name": "T", "provider": "bash"}]},
        {"axonstore_specs": [{"name": "s", "connection": REAL}]},
        {"flows": [{"name": "F", "steps": [{"node_type": "for_in", "body": [{"node_type": "email"}]}]}]},
    ],
)
def test_the_runtimes_own_reading_has_the_last_word(found):
    with pytest.raises(Refusal):
        confirm(Outline.model_validate({"flows": []} | found))


def test_the_compiler_is_not_shown_a_password():
    assert "hunter2" not in as_written(f'axonstore s {{ connection: "{REAL}" }} // {REAL}')


def test_our_own_cases_are_replayed_as_they_are_written():
    for name, path in case_files().items():
        case = read_case(path, goldens=False)
        if not case.compile:
            taken = read_case_file(path, name, Project(), Policy(), CheckOptions(for_snapshots=True))
            assert words(taken.case.source) == words(case.source), path


def test_an_edited_copy_of_one_of_them_is_guarded_again(tmp_path):
    copy = tmp_path / "mine.axon"
    copy.write_text(case_files()["services/daemon-broadcast"].read_text().replace("Probe", "Mine"))
    taken = read_case_file(copy, "mine", Project(), Policy(), CheckOptions())
    assert "daemon" not in words(taken.case.source)


PIECES = [*"{}{}()[]:,.<>", "tool T", "axonstore s", "flow F", "type A", "run F", "know", "connection:", "schema"]
PIECES += ["provider:", "runtime:", "bash", "x", "output_to:", "listen", "quant", "env", "1", '"a"', "daemon D"]


@given(st.lists(st.sampled_from(PIECES), max_size=14), st.sampled_from(["%s", "tool T { %s }", "flow F() { %s }"]))
def test_any_text_is_rewritten_line_for_line_or_refused(pieces, frame):
    source = frame % "\n".join(pieces)
    try:
        guarded = guard(source, SHARED).source
    except Refusal as refusal:
        assert refusal.line
    else:
        assert guarded.count("\n") == source.count("\n")
