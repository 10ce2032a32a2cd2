"""From cameras' pictures to confirmed states, events and a ranked work list."""

from hybrid.monitor.monitor import Monitor, refresh_work_list
from hybrid.monitor.results import Round

__all__ = ["Monitor", "Round", "refresh_work_list"]
