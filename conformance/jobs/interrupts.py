"""Making sure that Ctrl-C stops a job.

Python raises `KeyboardInterrupt` wherever the program happens to be. Inside a finaliser or a callback
of the garbage collector, which Hypothesis installs, it is printed and dropped. So the signal is also
remembered, and the job loop raises it again at its next event.
"""

import signal
import sys
from typing import NoReturn

_interrupted = False


def _interrupt(*_: object) -> NoReturn:
    global _interrupted
    _interrupted = True
    raise KeyboardInterrupt


def _report_unraisable(dropped: "sys.UnraisableHookArgs") -> None:
    # What is no `Exception` is one of our own ways to stop, and no fault to show.
    if issubclass(dropped.exc_type, Exception):
        sys.__unraisablehook__(dropped)


def hide_dropped_interrupts() -> None:
    sys.unraisablehook = _report_unraisable


def catch_signals() -> None:
    """A CI system that cancels a job gets the same orderly stop as Ctrl-C."""
    global _interrupted
    _interrupted = False
    hide_dropped_interrupts()
    signal.signal(signal.SIGINT, _interrupt)
    signal.signal(signal.SIGTERM, _interrupt)
    # Under `nohup`, a night's campaign has to outlive its terminal.
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signal.signal(signal.SIGHUP, _interrupt)


def raise_if_interrupted() -> None:
    if _interrupted:
        raise KeyboardInterrupt
