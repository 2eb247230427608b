"""The two secrets: the owner's token, and a guest token to hand to a class."""

import os
import secrets
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock

from inkdigit.errors import InkdigitError
from inkdigit.files import write_atomically
from inkdigit.home import GUEST_TOKEN_FILE, TOKEN_FILE
from inkdigit.protocol import Role


@dataclass(frozen=True)
class Tokens:
    owner: str = field(repr=False)
    guest: str = field(repr=False)

    def role(self, offered: bytes) -> Role | None:
        if secrets.compare_digest(offered, self.owner.encode()):
            return "owner"
        return "guest" if secrets.compare_digest(offered, self.guest.encode()) else None


def load_tokens(home: Path) -> Tokens:
    """Each from the environment, or else from its file, which is made if need be."""
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    with FileLock(home / "tokens.lock"):  # two first starts must agree
        tokens = Tokens(
            _token("INKDIGIT_TOKEN", home / TOKEN_FILE),
            _token("INKDIGIT_GUEST_TOKEN", home / GUEST_TOKEN_FILE),
        )
    if tokens.owner == tokens.guest:
        raise InkdigitError(
            "INKDIGIT_TOKEN is the guest token, which would make every guest an owner. "
            "Unset it, or set another."
        )
    return tokens


def _token(variable: str, file: Path) -> str:
    token = os.environ.get(variable, "").strip() or (file.exists() and file.read_text().strip())
    if not token:
        token = secrets.token_urlsafe(24)
        write_atomically(file, f"{token}\n".encode(), mode=0o600)
    return token
