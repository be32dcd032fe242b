"""JSON logs: one line a record, a fixed event name plus fields.

No line may hold a credential, an argument, document text or an exception's own message. Libraries do not keep that
rule, so their messages are dropped, and only the logger, file and line are written.
"""

import logging
import sys
import threading
import traceback
from collections.abc import Collection
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TextIO

from pythonjsonlogger.json import JsonFormatter

_logger = logging.getLogger("dmr")


def log(event: str, *, level: int = logging.INFO, **fields: object) -> None:
    # Logger.log would spend time finding the caller's file and line, which our records do not show.
    if _logger.isEnabledFor(level):
        _logger.handle(_logger.makeRecord(_logger.name, level, "", 0, event, (), None, extra={"fields": fields}))


def log_failure(event: str, error: BaseException, **fields: object) -> None:
    log(event, level=logging.ERROR, **fields, **describe_error(error))


def configure_logs(level: str, stream: TextIO | None = None, *, only: Collection[str] | None = None) -> None:
    """Send every logger, warning and uncaught exception of this process to `stream` as JSON.

    With `only`, nothing but those events is written, and uncaught exceptions are left to Python.
    """
    handler = logging.StreamHandler(stream or sys.stdout)
    handler.addFilter(lambda record: only is None or record.msg in only)
    handler.setFormatter(_Formatter())
    logging.basicConfig(handlers=[handler], level=max(logging.getLevelName(level), logging.WARNING), force=True)
    logging.captureWarnings(True)
    for name in ("dmr", "gunicorn.error"):
        logging.getLogger(name).setLevel(level)
    if only is None:
        sys.excepthook = lambda _, error, __: log_failure("process.failed", error)
        threading.excepthook = lambda hook: log_failure("process.failed", hook.exc_value or Exception())


def describe_error(error: BaseException) -> dict[str, object]:
    """The exception's class and the place where it was raised."""
    frames = list(traceback.walk_tb(error.__traceback__))
    described: dict[str, object] = {"error": type(error).__name__}
    if frames:
        frame, line = frames[-1]
        described["at"] = f"{'/'.join(Path(frame.f_code.co_filename).parts[-2:])}:{line}"
    return described


def _gunicorn_message(record: logging.LogRecord) -> str:
    """gunicorn's message, without any part that could quote a request.

    Its warnings put the request after a colon or in an argument. So those are dropped, unless the arguments are
    numbers.
    """
    if record.levelno == logging.INFO or (record.args and all(isinstance(a, int) for a in record.args)):
        return record.getMessage().strip()
    return str(record.msg).split(": ")[0][:200]


class _Formatter(JsonFormatter):
    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        line: dict[str, Any] = {"time": time, "level": record.levelname.lower(), "pid": record.process}
        if record.name == _logger.name:
            line.update(event=record.msg, **getattr(record, "fields", {}))
        elif record.name == "gunicorn.error":
            line.update(event="server.message", message=_gunicorn_message(record))
        else:
            line.update(event="library.message", logger=record.name, at=f"{record.filename}:{record.lineno}")
        if record.exc_info and record.exc_info[1]:
            line.update(describe_error(record.exc_info[1]))
        return self.serialize_log_record(line)
