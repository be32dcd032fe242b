"""A JSON-RPC error. Its message is fixed text that echoes nothing of the request."""

from typing import Any


class RpcError(Exception):
    def __init__(self, code: int, message: str, *, status: int = 200, data: Any = None) -> None:
        super().__init__(message)
        self.code = code
        self.status = status
        self.data = data

    def reply(self, request_id: object) -> dict[str, Any]:
        error = {"code": self.code, "message": str(self)} | ({} if self.data is None else {"data": self.data})
        return {"jsonrpc": "2.0", "id": request_id, "error": error}
