"""OpenCL C, one operation to a file. The planner strings files together; docs/architecture.md says how."""
