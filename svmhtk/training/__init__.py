"""Make and tune models: sampling, solvers, calibration, flat start and decoder settings."""
