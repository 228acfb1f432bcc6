"""What the detectors need besides the task."""

from msgspec import Struct

from selfevod.detectors.cue_tables import Cues
from selfevod.model.signal import Kind
from selfevod.model.task import Task, identity


class Context(Struct, frozen=True):
    cues: Cues
    complex_task_calls: int = 5
    route_steps: int = 3


def signal_id(task: Task, kind: Kind, key: str) -> str:
    """A prompt that a script repeats is one piece of evidence, however often it runs."""
    return identity(kind.value, key, task.request if task.scripted else task.id)
