from conformance.fuzz.example import Example
from conformance.language import parse, tree


def example(body, **world):
    (flow,) = parse(f"flow F() {{ {body} }}").all(tree.Flow)
    return Example(flow.body, **world)
