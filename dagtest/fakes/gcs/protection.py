"""Holds, retention and clients' own keys, which keep an object from being replaced or read."""

from datetime import datetime

from dagtest.fakes.google.conventions import Json
from dagtest.fakes.google.errors import GoogleError
from dagtest.fakes.objects import Blob, BucketStore
from dagtest.fakes.web.messages import Request
from dagtest.model.errors import UsageError

_HOLDS = {"temporaryHold": "Temporary", "eventBasedHold": "Event-Based"}


def check_removable(store: BucketStore, bucket: str, key: str) -> None:
    """Called before an object is deleted or replaced."""
    home = store.bucket(bucket)
    if not (blob := home.blobs.get(key)):
        return
    if home.attributes.get("retentionPolicy") or home.attributes.get("defaultEventBasedHold"):
        raise UsageError("the fake GCS cannot tell what a bucket's retention policy or default hold protects")
    refusal = "and cannot be deleted, overwritten or archived"
    for field, kind in _HOLDS.items():
        if blob.attributes.get(field):
            raise GoogleError(403, "forbidden", f"Object '{bucket}/{key}' is under active {kind} hold {refusal}.")
    until = blob.attributes.get("retention", {}).get("retainUntilTime")
    if until and datetime.fromisoformat(until.replace("Z", "+00:00")) > store.now():
        raise GoogleError(403, "forbidden", f"Object '{bucket}/{key}' is retained {refusal} until {until}.")


def own_key(request: Request, prefix: str = "x-goog-") -> Json | None:
    """The key that a request brings, as an object's resource describes it."""
    digest = request.headers.get(f"{prefix}encryption-key-sha256")
    return {"encryptionAlgorithm": "AES256", "keySha256": digest} if digest else None


def check_key(request: Request, blob: Blob, prefix: str = "x-goog-") -> None:
    if own_key(request, prefix) != blob.attributes.get("customerEncryption"):
        raise GoogleError(400, "invalid", "The encryption key is not the one that the object was stored with.")
