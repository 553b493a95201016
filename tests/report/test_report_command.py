import shutil

import pytest

from tests.command_line import run_cli
from tests.support import PROBE, write_case

FILES = {"report.html", "junit.xml", "report.md", "badge.svg"}


@pytest.fixture(scope="module")
def checked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("checked")
    program = write_case(folder, "mine", f'{PROBE}flow Main() -> String {{ use Probe(v = "x") }}')
    assert run_cli("check", program, "--out", folder / "run").code == 0
    return folder / "run"


@pytest.fixture
def run(checked, tmp_path):
    """A folder that has the log and nothing else."""
    (tmp_path / "run").mkdir()
    shutil.copy(checked / "results.jsonl", tmp_path / "run")
    return tmp_path / "run"


def written(folder):
    return FILES & {path.name for path in folder.iterdir()}


def test_every_format_is_written_beside_the_log_and_may_be_written_again(cli, run):
    assert cli("report", run).code == 0
    first = {name: (run / name).read_bytes() for name in FILES}
    again = cli("report", run / "results.jsonl", "--json")
    assert [entry["status"] for entry in again.json["runs"]] == ["passed"]
    assert first == {name: (run / name).read_bytes() for name in FILES}


def test_chosen_formats_of_a_whole_and_a_cut_log_go_to_another_folder(cli, checked, run, tmp_path):
    log = run / "results.jsonl"
    log.write_bytes(log.read_bytes()[:-20])
    done = cli("report", checked, run, "--format", "badge", "--format", "junit", "--out", "site", "--json")
    assert (done.code, [entry["status"] for entry in done.json["runs"]]) == (0, ["passed", "incomplete"])
    assert (written(tmp_path / "site"), written(checked)) == ({"badge.svg", "junit.xml"}, set())


def test_a_file_of_the_user_is_kept_and_nothing_is_written(cli, run):
    (run / "report.md").write_text("mine")
    done = cli("report", run)
    assert (done.code, written(run), (run / "report.md").read_text()) == (2, {"report.md"}, "mine")
    assert "--out" in done.err


def test_a_folder_without_a_log_is_a_clear_error(cli, run, tmp_path):
    done = cli("report", run, tmp_path)
    assert (done.code, written(run)) == (2, set())
    assert "results.jsonl: cannot be read" in done.err
