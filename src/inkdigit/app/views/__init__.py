"""What the app looks like. A view shows what it is given, and decides nothing."""
