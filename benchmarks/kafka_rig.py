"""A broker and a `salience run` for the Kafka benchmarks. They read /proc, so they need Linux."""

import json
import os
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

from tools.kafka.broker import Broker

Row = dict[str, Any]
SALIENCE = [sys.executable, "-m", "salience"]


def window_events(data: Path) -> list[Row]:
    lines = (data / "windows" / "events.jsonl").read_text(encoding="utf-8").splitlines()
    return [json.loads(line) for line in lines]


@contextmanager
def throwaway_broker() -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        broker = Broker(Path(folder))
        try:
            broker.start()
            yield broker.address
        finally:
            broker.kill()


class Run:
    """A fresh data folder and its `salience run`, with topics of its own if it is on Kafka."""

    def __init__(self, broker: str | None) -> None:
        self._folder = tempfile.TemporaryDirectory()
        self.home = Path(self._folder.name)
        self.prefix = f"bench-{uuid.uuid4().hex[:8]}"
        (self.home / "settings.toml").write_text(f'[kafka]\nprefix = "{self.prefix}"\n')
        self.flags = ["--home", str(self.home), *(["--kafka", broker] if broker else [])]
        self._process = subprocess.Popen(
            [*SALIENCE, "run", *self.flags, "--port=0", "--json"], stdout=subprocess.PIPE
        )
        assert self._process.stdout
        self._address = json.loads(self._process.stdout.readline())["url"].removeprefix("http://")
        self._headers = {"Authorization": f"Bearer {(self.home / 'token').read_text().strip()}"}

    def metrics(self) -> dict[str, float]:
        with closing(HTTPConnection(self._address)) as connection:
            connection.request("GET", "/metrics", headers=self._headers)
            lines = connection.getresponse().read().decode().splitlines()
        samples = (line.rsplit(" ", 1) for line in lines if not line.startswith("#"))
        return {name: float(value) for name, value in samples}

    def lag(self) -> float:
        return _lag(self.metrics())

    def wait_for(self, events: int) -> None:
        """Until so many events have come in, and have been through every stage."""
        quiet = 0
        while quiet < 2:  # once could catch a message between two stages
            time.sleep(0.1 if not quiet else 0.03)
            metrics = self.metrics()
            arrived = metrics['salience_stage_items_total{stage="perceive"}'] >= events
            quiet = quiet + 1 if arrived and not _lag(metrics) else 0

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self._process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def megabytes(self, field: str = "VmRSS") -> float:
        status = Path(f"/proc/{self._process.pid}/status").read_text()
        return int(status.partition(f"{field}:")[2].split()[0]) * 1024 / 1e6

    def disk_megabytes(self) -> float:
        return sum(path.stat().st_size for path in self.home.rglob("*") if path.is_file()) / 1e6

    def stop(self) -> None:
        self._process.terminate()
        self._process.wait()

    def close(self) -> None:
        self._process.kill()
        self._process.communicate()
        self._folder.cleanup()


def _lag(metrics: dict[str, float]) -> float:
    return sum(value for name, value in metrics.items() if name.startswith("salience_stage_lag"))
