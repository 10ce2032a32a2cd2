"""Street drains with exact masks.

The ground is the plane z = 0, in metres. The grate is centred on the origin and the kerb runs
along y, on the side of positive x. Colours are RGB, from 0 to 255.
"""

from hybrid.simulation.drain.scenes import DrainSimulator

__all__ = ["DrainSimulator"]
