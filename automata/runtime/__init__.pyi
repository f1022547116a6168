from .batch import Batch as Batch
from .dispatch import compile_machine as compile_machine
from .runner import Runner as Runner
from .stream import Cause as Cause, Death as Death, Stream as Stream
