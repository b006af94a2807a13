import sys

from svmhtk.cli.main import main

sys.exit(main())
