"""List the shipped models."""

import argparse

from ..model import DEFAULT_MODEL, load_model, shipped_models


def add_arguments(parser: argparse.ArgumentParser) -> None:
    pass


def run(args: argparse.Namespace) -> None:
    print(f"{'model':20}{'task':10}{'scale':7}{'inputs':23}{'parameters':>10}{'MACs/pixel':>12}")
    for name in shipped_models():
        model, label = load_model(name), name + " (default)" * (name == DEFAULT_MODEL)
        scale = "x1-3" if model.temporal else f"x{model.scale}"
        inputs = "colour, depth, motion" if model.temporal else ", ".join(model.inputs)
        print(f"{label:20}{model.task:10}{scale:7}{inputs:23}{model.parameter_count:10,}{model.macs_per_pixel:12,.0f}")
