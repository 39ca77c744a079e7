"""Real service-account credentials around a made-up key."""

from google.auth import crypt
from google.oauth2.service_account import Credentials

from dagtest.fakes.google.identity import default_account


class _Signer(crypt.Signer):
    @property
    def key_id(self) -> str:
        return "dagtest"

    def sign(self, message: str | bytes) -> bytes:
        return b"dagtest"


def service_account(project: str, email: str | None) -> Credentials:
    email = email or default_account(project)
    return Credentials(_Signer(), email, "https://oauth2.googleapis.com/token", project_id=project)
