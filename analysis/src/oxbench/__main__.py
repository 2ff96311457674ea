import sys

from oxbench.cli import main

sys.exit(main())
