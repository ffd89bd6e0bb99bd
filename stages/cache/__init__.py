"""From events to moments: only what is new becomes one."""
