"""The pipeline that takes frames through a plan on any back end, with its timings and tuning."""
