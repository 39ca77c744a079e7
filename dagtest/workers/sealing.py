"""Results hold true secrets, so the cache keeps them in a form that only a holder of the same secrets can read."""

import hashlib
import os

import msgspec

from dagtest.model.settings import Settings

_NONCE_BYTES = 16


class Seal:
    """XORs with a SHAKE-256 stream. Importing a cipher library would slow every command."""

    def __init__(self, settings: Settings) -> None:
        self._key = hashlib.sha256(b"seal" + msgspec.msgpack.encode(settings.environments)).digest()

    def close(self, data: bytes) -> bytes:
        nonce = os.urandom(_NONCE_BYTES)
        return nonce + self._xor(data, nonce)

    def open(self, sealed: bytes) -> bytes:
        """With other Variables or connections this gives noise, which fails to decompress."""
        return self._xor(sealed[_NONCE_BYTES:], sealed[:_NONCE_BYTES])

    def _xor(self, data: bytes, nonce: bytes) -> bytes:
        stream = hashlib.shake_256(self._key + nonce).digest(len(data))
        return (int.from_bytes(data, "big") ^ int.from_bytes(stream, "big")).to_bytes(len(data), "big")
