"""Writing files: through links, and all of them or none."""

import os
import resource
import signal
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from conformance.files import change_files, write_text
from conformance.goldens import files as golden_files
from conformance.model.errors import Unavailable

OLD = {"kept": "same", "changed": "old", "removed": "old"}
CHANGES = {"changed": "new", "removed": None, "deep/er/added": "new", "absent": None}
NEW = {"kept": "same", "changed": "new", "deep": None, "deep/er": None, "deep/er/added": "new"}


def contents(folder):
    return {str(path.relative_to(folder)): path.read_text() if path.is_file() else None for path in folder.rglob("*")}


@pytest.fixture
def folder(tmp_path):
    for name, text in OLD.items():
        (tmp_path / name).write_text(text)
    return tmp_path


def in_folder(folder, changes):
    return {folder / name: text for name, text in changes.items()}


@pytest.mark.parametrize("write", [write_text, golden_files.write], ids=["text", "golden"])
def test_a_link_is_written_through_and_the_file_keeps_its_mode(tmp_path, write):
    shared, link = tmp_path / "shared" / "known", tmp_path / "link"
    shared.parent.mkdir()
    shared.write_text("old")
    shared.chmod(0o640)
    link.symlink_to("shared/known")
    write(link, "new")
    assert link.is_symlink()
    assert "new" in shared.read_text()
    assert stat.S_IMODE(shared.stat().st_mode) == 0o640


def test_a_link_to_a_file_that_is_not_there_yet_makes_it(tmp_path):
    (tmp_path / "link").symlink_to("later")
    write_text(tmp_path / "link", "new")
    assert contents(tmp_path) == {"link": "new", "later": "new"}


def test_removing_a_link_keeps_the_file_behind_it(folder):
    (folder / "link").symlink_to("kept")
    change_files({folder / "link": None})
    assert contents(folder) == OLD


@pytest.mark.parametrize("make", [os.mkfifo, Path.mkdir, lambda path: path.symlink_to(path.name)])
def test_what_is_no_file_is_never_replaced(tmp_path, make):
    make(tmp_path / "odd")
    before = (tmp_path / "odd").lstat()
    with pytest.raises(Unavailable, match="odd: cannot be written"):
        write_text(tmp_path / "odd", "new")
    assert (tmp_path / "odd").lstat().st_ino == before.st_ino


def test_a_name_may_be_as_long_as_the_system_allows(tmp_path):
    write_text(tmp_path / ("n" * 255), "new")
    assert contents(tmp_path) == {"n" * 255: "new"}


def test_files_are_written_and_removed_together(folder):
    change_files(in_folder(folder, CHANGES))
    assert contents(folder) == NEW


def test_a_write_that_fails_leaves_the_old_state(folder):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10**7, limits[1]))
    try:
        with pytest.raises(Unavailable, match="large: cannot be written"):
            change_files(in_folder(folder, CHANGES | {"large": "x" * (10**7 + 1)}))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert contents(folder) == OLD


def test_a_failure_among_the_renames_undoes_those_before_it(folder):
    # Both drafts can be written, but the second one's folder is then in the way of the first.
    with pytest.raises(Unavailable, match="clash: cannot be written"):
        change_files(in_folder(folder, CHANGES | {"clash": "new", "clash/inner": "new"}))
    assert contents(folder) == OLD


# It signals itself in mid-change, as it removes a file. The idle thread is one that the system may hand the signal to.
INTERRUPTED = f"""
import os, signal, sys, threading
from pathlib import Path
from conformance.files import change_files

number = int(sys.argv[1])
signal.signal(number, getattr(signal, sys.argv[2]))
threading.Thread(target=threading.Event().wait, daemon=True).start()
sys.addaudithook(lambda event, _: event == "os.remove" and os.kill(os.getpid(), number))
change_files({{Path(name): text for name, text in {CHANGES}.items()}})
print("went on")
"""


@pytest.mark.parametrize(
    ("number", "handler"),
    [(signal.SIGINT, "default_int_handler"), (signal.SIGTERM, "default_int_handler"), (signal.SIGHUP, "SIG_DFL")],
)
def test_a_signal_takes_effect_once_the_new_state_is_whole(folder, number, handler):
    command = [sys.executable, "-c", INTERRUPTED, str(int(number)), handler]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert (done.returncode < 0, done.stdout) == (True, "")
    assert contents(folder) == NEW
