"""From cameras' pictures to confirmed states, events and a ranked work list."""

from hybrid.monitor.rounds import Monitor, Round, refresh_work_list

__all__ = ["Monitor", "Round", "refresh_work_list"]
