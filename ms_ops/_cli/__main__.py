import sys

from ms_ops._cli import main

sys.exit(main())
