"""The server: an HTTP API (`api`) over a `store`, and a `runner` that trains in child processes.

`launch` puts them together. Nothing is imported here, so that a child does not load FastAPI.
"""
