"""Pictures to ink, lines and cells. Nothing here knows of a network."""
