"""The frame viewer: `python -m demo.viewer` in a checkout, `rsr view` when installed."""
