"""Which of the owner's turns still stand, and in what order they were said."""

import time

from selfevod.ledger.evidence import Evidence
from selfevod.model.lesson import DAY, Sighting
from selfevod.model.signal import Kind


def not_rewound(evidence: Evidence, sightings: list[Sighting]) -> list[Sighting]:
    """Less those in turns that were rewound."""
    dropped: dict[str, list[tuple[float, float]]] = {}
    for rewind in evidence.of(Kind.REWIND):
        since = evidence.remember(rewind.row, None, evidence.signal, rewind).since
        dropped.setdefault(_conversation(rewind), []).append((since, rewind.time))
    if not dropped:
        return sightings
    return [
        sighting
        for sighting in sightings
        if not any(a <= sighting.time < b for a, b in dropped.get(_conversation(sighting), ()))
    ]


def _conversation(sighting: Sighting) -> str:
    return sighting.session.partition("@")[0]  # a long silence does not end what can be rewound


def in_order_said(sightings: list[Sighting]) -> dict[str, tuple[float, int, str]]:
    """A key to sort each by. One that a wrong clock dated ahead goes by when it was stored."""
    tomorrow, latest, keys = time.time() + DAY, 0.0, {}
    for sighting in sorted(sightings, key=lambda sighting: sighting.row):
        if sighting.time > tomorrow:
            keys[sighting.id] = latest, sighting.row, sighting.id
        else:
            keys[sighting.id], latest = (sighting.time, 0, sighting.id), max(latest, sighting.time)
    return keys
