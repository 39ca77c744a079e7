"""Results hold true secrets, so the cache keeps them in a form that only a holder of the same secrets can read."""

import hashlib
import os

import msgspec
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from dagtest.model.settings import Settings

_NONCE_BYTES = 12


class Seal:
    def __init__(self, settings: Settings) -> None:
        self._cipher = AESGCM(hashlib.sha256(b"seal" + msgspec.msgpack.encode(settings.environments)).digest())

    def close(self, data: bytes) -> bytes:
        nonce = os.urandom(_NONCE_BYTES)
        return nonce + self._cipher.encrypt(nonce, data, None)

    def open(self, sealed: bytes) -> bytes:
        """Give nothing for an entry that is corrupt, or was sealed with other Variables or connections."""
        try:
            return self._cipher.decrypt(sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:], None)
        except (InvalidTag, ValueError):
            return b""
