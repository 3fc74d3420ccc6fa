import sys

from ms_ops._tools.cli import main

sys.exit(main())
