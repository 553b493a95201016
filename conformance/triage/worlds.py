"""The reducer's moves on a world that misbehaves. What survives them tells which delivery or request matters."""

from collections.abc import Iterator
from dataclasses import replace

from conformance.model.case import ClientRequest
from conformance.prediction.sketch import Sketch

SHORTEST_STRETCH = 256


def fewer_deliveries(sketch: Sketch) -> Iterator[Sketch]:
    names = sketch.case.delivery
    if names:
        yield sketch.with_world(delivery=())
    if len(names) > 1:
        for name in names:
            yield sketch.with_world(delivery=(name,))
    if len(names) > 2:
        for name in names:
            yield sketch.with_world(delivery=tuple(other for other in names if other != name))


def shorter_texts(sketch: Sketch) -> Iterator[Sketch]:
    stretch = sketch.case.stretch
    for word, size in stretch.items():
        yield sketch.with_world(stretch={other: stretch[other] for other in stretch if other != word})
        if size // 2 >= SHORTEST_STRETCH:
            yield sketch.with_world(stretch={**stretch, word: size // 2})


def fewer_requests(sketch: Sketch) -> Iterator[Sketch]:
    requests = sketch.case.requests
    if requests:
        yield sketch.with_world(requests=())
    for place in range(len(requests)):
        yield sketch.with_world(requests=(*requests[:place], *requests[place + 1 :]))
    for place, request in enumerate(requests):
        for plainer in _plainer(request):
            yield sketch.with_world(requests=(*requests[:place], plainer, *requests[place + 1 :]))


def _plainer(request: ClientRequest) -> Iterator[ClientRequest]:
    plainer = (
        replace(request, times=1),
        replace(request, times=max(request.times // 2, 1)),
        replace(request, together=False),
        replace(request, leaves=False),
        replace(request, redeploy=None),
        replace(request, mode=""),
    )
    return (other for other in plainer if other != request)
