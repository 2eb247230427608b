"""What the app knows and does, with no browser in sight. Its methods may block."""
