"""The folder that holds a server's store and a client's cache, and the files that both know."""

import os
from pathlib import Path

import platformdirs

TOKEN_FILE = "token"
GUEST_TOKEN_FILE = "guest-token"
ADDRESS_FILE = "address"  # the URL of the server that is running on this folder


def home_folder() -> Path:
    """`INKDIGIT_HOME`, or else the platform's data folder. It need not exist yet."""
    folder = os.environ.get("INKDIGIT_HOME") or platformdirs.user_data_dir("inkdigit", False)
    return Path(folder).expanduser().absolute()
