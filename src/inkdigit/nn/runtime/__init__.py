"""What makes the layers fast, knowing nothing of networks.

Layers write their work on a `Tape`, in Python and once. The tape turns it into a `Program` of
calls to compiled `kernels`, which are built on the register `tile`. The program then runs as often
as needed with no Python in between.
"""
