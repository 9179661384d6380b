"""Gives Plait's messages the lines of the model, though it has long returned."""

import os
import re
import types
from collections.abc import Callable
from typing import Any

import torch
from torch.fx import Node

from plait import _core

_FRAME = re.compile(r'File "(.*)", line (\d+)')
_TORCH = os.path.dirname(torch.__file__)
_core._hide_folder(_TORCH)

Caller = Callable[[Callable[[Any], Any], Any], Any]
_call: Caller = lambda function, argument: function(argument)  # noqa: E731 (it must be one line)


def caller_at(node: Node) -> Caller:
    """What calls a function from the node's line, or for an input, from that of its first use."""
    traces = (x.meta.get("stack_trace") for x in (node, *node.users))
    frames = _FRAME.findall(next(filter(None, traces), ""))
    own = [frame for frame in frames if not frame[0].startswith(_TORCH + os.sep)]
    if not own:
        return _call
    file, line = own[-1]
    return types.FunctionType(
        _call.__code__.replace(co_filename=file, co_firstlineno=int(line)), {}
    )
