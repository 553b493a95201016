import pytest
from hypothesis import given
from hypothesis import strategies as st

from conformance.adapters.dialects import AxonStream
from conformance.adapters.manifest import Fields
from conformance.adapters.sse import Event, SseParser


def parse(*chunks):
    parser = SseParser()
    events = [event for chunk in chunks for event in parser.feed(chunk)]
    parser.close()
    return events, parser.faults


STREAMS = {
    "crlf": ([b"data: x\r\n\r\n"], ["x"]),
    "crlf split over chunks": ([b"data: A\r\ndata: B\r", b"\ndata: C\r\n\r\n"], ["A\nB\nC"]),
    "bare cr": ([b'data: {"a":1}\r\r'], ['{"a":1}']),
    "mixed line ends": ([b"data: first\r\ndata: second\n\n"], ["first\nsecond"]),
    "bom": ([b"\xef\xbb\xbfdata: x\n\n"], ["x"]),
    "bom split over chunks": ([b"\xef", b"\xbb", b"\xbfdata: x\n\n"], ["x"]),
    "bom only counts first": ([b"data: x\n\n\xef\xbb\xbfdata: y\n\n"], ["x"]),
    "several data lines": ([b"data: hello\ndata: world\n\n"], ["hello\nworld"]),
    "comment after an id": ([b"id: 1\ndata: x\n\n: ping\n\n"], ["x"]),
    "retry alone": ([b"retry: 1000\n\n"], []),
    "character split over chunks": ([b"data: \xe9", b"\x82\xa3\n\n"], ["\u90a3"]),
    "line separators in data": (["data: a\u2028b\x85c\x0cd\n\n".encode()], ["a\u2028b\x85c\x0cd"]),
    "no space": ([b'data:{"x":1}\n\n'], ['{"x":1}']),
    "only one space is dropped": ([b"data:  x \n\n"], [" x "]),
    "trailing newline in the payload": ([b"data: Hello\ndata: \n\n"], ["Hello\n"]),
    "comment left open": ([b"data: x\n\n: ping"], ["x"]),
}


@pytest.mark.parametrize(("chunks", "data"), STREAMS.values(), ids=STREAMS)
def test_well_framed_streams(chunks, data):
    assert parse(*chunks) == ([Event("message", text) for text in data], [])


def test_a_name_holds_for_one_event():
    events, _ = parse(b"event: a\ndata: 1\n\ndata: 2\n\nevent: b\n\ndata: 3\n\n")
    assert [event.name for event in events] == ["a", "message", "message"]


@pytest.mark.parametrize("tail", [b"data: x\n", b"data: x"])
def test_an_unfinished_event_is_a_fault_and_is_not_dispatched(tail):
    assert parse(tail) == ([], ["the stream ends inside an event"])


def test_bad_utf8_is_a_fault():
    assert parse(b"data: \xff\n\n")[1] == ["the stream is not UTF-8"]


def test_a_clean_close_with_no_event_is_no_success():
    reply = AxonStream(Fields(), print).reply()
    assert (reply.outcome, reply.framing) == ("garbled", ("no terminal events",))


PIECES = [b"data:", b"event:", b" ", b"x", b"\r", b"\n", b"\n\n", b":", b"\xef\xbb\xbf", "é😀".encode(), b"\xff"]


@given(st.lists(st.sampled_from(PIECES), max_size=30).map(b"".join), st.lists(st.integers(0, 100), max_size=12))
def test_any_split_gives_the_same_events_and_faults(data, cuts):
    edges = [0, *sorted(cuts), 1000]
    whole = parse(data)
    assert parse(*(data[edges[i] : edges[i + 1]] for i in range(len(edges) - 1))) == whole
    assert parse(*(bytes([byte]) for byte in data)) == whole
