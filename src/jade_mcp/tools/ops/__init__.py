"""The ops of `apply`. The file `some_name.py`, with a class `SomeNameOp`, is the op `some_name`."""
