"""The features of a case that can be in a bug's trigger."""

import re
from contextlib import suppress

from conformance.corpus.fine_features import case_features
from conformance.language import ParseError, parse, tree
from conformance.model.case import Case
from conformance.model.signature import FeatureSet
from conformance.prediction.plainer_programs import PLAINER_PROGRAMS

_PARTICULARS = re.compile(r" (of|for|to|in)( tool| flow)? '[^']*'| ?'[^']*'|;.*")


def features_of(case: Case, program: tree.Program | None = None) -> FeatureSet:
    """Those of its program and its world. A program that has to be refused also has the way in which it is wrong."""
    features = set(case_features(case, program))
    if case.twin and case.twin.relation in PLAINER_PROGRAMS:
        features.add(f"relation:{case.twin.relation}")
    if case.compile and case.compile.expect == "refused":
        # Few cases need the reference's compiler, and `check` starts without it.
        from conformance.prediction.calls import calls_alone
        from conformance.reference.checker import Checker

        with suppress(ParseError):
            for complaint in Checker(calls_alone(program or parse(case.source))).check():
                if not complaint.warning:
                    features.add("ill-typed:" + " ".join(_PARTICULARS.sub("", complaint.message).split()))
    return frozenset(features)
