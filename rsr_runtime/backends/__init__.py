"""Back ends compile, allocate, bind and dispatch what a plan declares, and decide nothing."""
