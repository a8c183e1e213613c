import sys

from rsr_runtime.cli import main

raise SystemExit(main(["view", *sys.argv[1:]]))
