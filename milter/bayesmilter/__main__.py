"""`python -m bayesmilter`."""

import sys

from bayesmilter.cli.main import main

sys.exit(main())
