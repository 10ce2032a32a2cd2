"""From cameras' pictures to confirmed states, events and a ranked work list."""

from hybrid.monitor.rounds import Monitor, Round

__all__ = ["Monitor", "Round"]
