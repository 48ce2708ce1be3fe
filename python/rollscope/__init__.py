"""Reads, shows and logs reinforcement fine-tuning runs. The `rollscope` program does all the reading and analysis."""

from . import trl
from ._logger import Logger
from ._program import RollscopeError, RollscopeWarning
from ._run import Run, open

__all__ = ["Logger", "RollscopeError", "RollscopeWarning", "Run", "open", "trl"]
