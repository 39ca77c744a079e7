"""Tasks return whatever Python can hold, while reports and cases hold JSON."""

from typing import Any, Literal

import msgspec


def plain_value(value: Any, decimals: Literal["string", "number"] = "string") -> Any:
    try:
        plain = msgspec.json.decode(msgspec.json.Encoder(enc_hook=_simplify, decimal_format=decimals).encode(value))
        msgspec.msgpack.encode(plain)  # It must reach the main process, and msgpack holds no integer above 64 bits.
    except (TypeError, ValueError, OverflowError, RecursionError, msgspec.MsgspecError):
        return repr(value)
    return plain


def _simplify(value: Any) -> Any:
    if hasattr(value, "isoformat"):
        return value.isoformat()
    if hasattr(value, "columns") and hasattr(value, "to_dict"):
        return value.to_dict("records")
    if hasattr(value, "tolist"):
        return value.tolist()
    return str(value) if isinstance(value, str) else repr(value)
