"""Messages between a process and its sandbox child: a length, then a pickle."""

import dataclasses
import io
import pickle
import socket
import struct
import sys
from typing import Any

_LENGTH = struct.Struct("<Q")
_PLAIN_TYPES = {("datetime", "datetime"), ("datetime", "timezone"), ("datetime", "timedelta")}


def send(channel: socket.socket, message: object) -> None:
    content = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    channel.sendall(_LENGTH.pack(len(content)) + content)


def receive(channel: socket.socket) -> bytearray:
    """The next pickle. Raises EOFError when the other side is gone."""
    [length] = _LENGTH.unpack(_receive_exactly(channel, _LENGTH.size))
    return _receive_exactly(channel, length)


def load_data(content: bytearray) -> Any:
    """Unpickle what a child sent. A pickle can name any function to call, so only our own records are allowed."""
    return _DataUnpickler(io.BytesIO(content)).load()


class _DataUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        found = getattr(sys.modules.get(module), name, None)
        is_ours = module.startswith("dmr.") and isinstance(found, type) and found.__module__ == module
        if is_ours and (dataclasses.is_dataclass(found) or issubclass(found, (tuple, Exception))):  # type: ignore[arg-type]
            return found
        if (module, name) in _PLAIN_TYPES:
            return super().find_class(module, name)
        raise pickle.UnpicklingError(f"{module}.{name} may not come from the sandbox")


def _receive_exactly(channel: socket.socket, size: int) -> bytearray:
    buffer = bytearray(size)
    rest = memoryview(buffer)
    while rest:
        if not (received := channel.recv_into(rest)):
            raise EOFError
        rest = rest[received:]
    return buffer
