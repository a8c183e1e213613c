from rsr_runtime.console import Parser, run_reporting

from .command import add_arguments, run

parser = Parser(prog="python -m demo.viewer", description="Compare upscalers on a live scene or on your own frames.")
add_arguments(parser)
raise SystemExit(run_reporting(lambda: run(parser.parse_args())))
