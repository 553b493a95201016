import pytest


@pytest.fixture(params=["reference", "axon-lang"])
def runtime(request):
    """The options that choose each runtime in turn."""
    if request.param == "reference":
        return []
    return ["--runner", "axon-lang", "--binary", request.getfixturevalue("axon_binary")]
