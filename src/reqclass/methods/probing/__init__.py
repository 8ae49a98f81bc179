"""The parts of the probe: its questions, its kernel, and the Gaussian process on top."""
