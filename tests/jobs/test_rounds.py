"""The order in which workers get a job's tasks, and what travels between them."""

import os
import signal
import subprocess
import sys
from itertools import pairwise

import pytest

from conformance.jobs.messages import Event, Note, Task, pack, unpack
from conformance.jobs.order import batches, turn
from conformance.jobs.rounds import Dealer
from conformance.model.case import Case, ClientRequest


def started():
    dealer = Dealer(iter([["first", "second"], [], ["later"]]))
    assert (dealer.next_task("quick"), dealer.next_task("slow")) == ("first", "second")
    return dealer


def test_a_round_waits_for_the_whole_of_the_one_before():
    dealer = started()
    assert (dealer.next_task("quick"), dealer.finished) == (None, False)
    assert dealer.next_task("slow") == "later"
    assert (dealer.next_task("quick"), dealer.finished) == (None, False)
    assert (dealer.next_task("slow"), dealer.finished) == (None, True)


def test_no_case_is_put_behind_one_that_waits_and_none_is_lost():
    quick = [Case(f"quick-{number}", "") for number in range(400)]
    waiting = [Case(f"waits-{number}", "", requests=(ClientRequest(awaits="x"),)) for number in range(9)]
    dealt = batches(sorted(quick + waiting, key=turn))
    assert sorted(case.id for batch in dealt for case in batch) == sorted(case.id for case in quick + waiting)
    places = [dealt.index((case,)) for case in waiting]
    assert max(places) < len(dealt) / 2
    assert all(later - earlier > 1 for earlier, later in pairwise(places))


def test_the_task_of_a_worker_that_died_gets_one_more_try():
    dealer = started()
    dealer.worker_died("slow")
    assert dealer.next_task("quick") == "second"
    dealer.worker_died("quick")
    assert dealer.next_task("third") == "later"


def test_a_worker_that_dies_while_it_waits_loses_no_task():
    dealer = started()
    dealer.next_task("quick")
    dealer.worker_died("quick")
    assert dealer.next_task("slow") == "later"


def test_any_text_travels_as_ascii_and_only_as_what_is_expected():
    line = pack(Note("año \n \x00"))
    assert (line.isascii(), unpack(line, Event)) == (True, Note("año \n \x00"))
    with pytest.raises(TypeError):
        unpack(line, Task)


DROPS_THE_INTERRUPT = """
import os, signal
from conformance.jobs.interrupts import catch_signals
from conformance.jobs.messages import Note
from conformance.jobs.scheduler import run_rounds

class Finalised:
    def __del__(self):
        signal.raise_signal({number})

class Endless:
    def rounds(self):
        yield [self]
    def run(self, bench):
        Finalised()
        yield from [Note("")] * 3
    def receive(self, event):
        print("event")

catch_signals()
try:
    run_rounds(Endless(), None)
except KeyboardInterrupt:
    print("stopped")
"""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_that_lands_in_a_finaliser_still_stops_the_job(number):
    script = DROPS_THE_INTERRUPT.format(number=int(number))
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, env=os.environ)
    assert (done.stdout, done.stderr) == ("event\nstopped\n", "")
