"""The order in which xdist's workers get their tasks."""

from conformance.jobs.rounds import Rounds

NAMES = ["first", "second", "spare", "chosen", "idle"]
IDLE = 4


class Node:
    shutting_down = False

    def __init__(self, rounds, names=NAMES):
        self.sent = []
        self.send_runtest_some = self.sent.append
        rounds.add_node(self)
        rounds.add_node_collection(self, names)

    def shutdown(self):
        self.shutting_down = True


def started():
    rounds = Rounds(workers=2, total=4, first=2, then=lambda: [3])
    nodes = Node(rounds), Node(rounds)
    rounds.schedule()
    assert [node.sent for node in nodes] == [[[0, IDLE]], [[1, IDLE]]]
    return rounds, *nodes


def test_the_second_round_waits_for_the_whole_first():
    rounds, quick, slow = started()
    rounds.mark_test_complete(quick, 0)
    assert (quick.sent[1:], rounds.tests_finished) == ([], False)
    rounds.mark_test_complete(slow, 1)
    assert quick.sent[1:] + slow.sent[1:] == [[3, IDLE]]
    rounds.mark_test_complete(quick, IDLE)
    assert not rounds.tests_finished
    rounds.mark_test_complete(quick, 3)
    assert rounds.tests_finished


def test_the_last_task_of_a_worker_that_died_runs_before_the_second_round():
    rounds, quick, dying = started()
    rounds.mark_test_complete(quick, 0)
    name = rounds.remove_node(dying)
    assert (name, quick.sent[1:], rounds.tests_finished) == ("second", [], False)
    rounds.mark_test_pending(name)
    assert quick.sent[1:] == [[1, IDLE]]


def test_a_worker_that_dies_while_idle_loses_no_task():
    rounds, quick, _ = started()
    rounds.mark_test_complete(quick, 0)
    assert rounds.remove_node(quick) is None


def test_a_worker_that_collected_something_else_gets_nothing():
    rounds = Rounds(workers=1, total=4, first=2, then=tuple)
    node = Node(rounds, names=[])
    rounds.schedule()
    assert (node.sent, node.shutting_down) == ([], True)
