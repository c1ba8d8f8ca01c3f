"""The real program, but for a MIME reader that fails in the way that a message's Subject asks for."""

import sys

PROGRAM = (sys.executable, __file__)
# With the limit that each one shows as.
FAULTS = {"spin": "cpu", "sleep": "time", "allocate": "memory", "crash": "crash", "raise": None}

if __name__ == "__main__":
    import ctypes
    import os
    import re
    import time

    os.environ["OPENBLAS_NUM_THREADS"] = "1"

    from bayesmilter.cli.main import main
    from bayesmilter.mail import message

    def fail(fields):
        match fields.get("subject", b"").split()[-1:]:
            case [b"spin"]:
                re.match("(a+)+$", "a" * 99 + "b")  # holds the GIL
            case [b"sleep"]:
                time.sleep(600)
            case [b"allocate"]:
                bytearray(3 << 30)
            case [b"crash"]:
                ctypes.string_at(0)
            case [b"raise" | b"always"]:
                raise ValueError("secret")

    def read_content(fields, *rest, real=message.read_content):
        fail(fields)
        return real(fields, *rest)

    def plain_content(fields, *rest, real=message.plain_content):
        if fields.get("subject", b"").split()[-1:] == [b"always"]:
            fail(fields)
        return real(fields, *rest)

    message.read_content, message.plain_content = read_content, plain_content
    sys.exit(main())
