"""List the shipped models."""

import argparse

from ..model import DEFAULT_MODEL, load_model, shipped_models


def add_arguments(parser: argparse.ArgumentParser) -> None:
    pass


def run(args: argparse.Namespace) -> None:
    print(f"{'model':20}{'task':10}{'scale':7}{'inputs':15}{'parameters':>10}{'MACs/pixel':>12}")
    for name in shipped_models():
        model, label = load_model(name), name + " (default)" * (name == DEFAULT_MODEL)
        inputs = ", ".join(model.inputs)
        print(
            f"{label:20}{model.task:10}x{model.scale:<6}{inputs:15}{model.parameter_count:10,}{model.macs_per_pixel:12,.0f}"
        )
