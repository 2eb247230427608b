"""The Python client: train on a server, and recognise here, with or without it."""

from inkdigit.client.connection import Refused, Unreachable
from inkdigit.client.offline import Client

__all__ = ["Client", "Refused", "Unreachable"]
