"""Lag, memory and disk of one worker with 200 active minds."""

import json
import random
import time
from contextlib import closing
from pathlib import Path

from kafka import KafkaProducer

from benchmarks.kafka_rig import Row, Run, throwaway_broker, window_events

_MINDS = [f"mind-{number}" for number in range(200)]
_HISTORY = 400  # events for each mind: about a working day
_LIVE_SECONDS = 30
_LIVE_RATES = (3, 10)  # events a second in all; a person at work makes one in a minute


def main(data: Path) -> None:
    events = window_events(data)
    # Each mind starts elsewhere in the file, so that they do not all show the same thing.
    streams = {mind: iter(events[20 * place :]) for place, mind in enumerate(_MINDS)}
    print(
        "| load | events a second | mean seconds to Remember | lag at the end | CPU | peak memory |"
        "\n|---|---|---|---|---|---|"
    )
    with (
        throwaway_broker() as broker,
        closing(Run(broker)) as run,
        closing(KafkaProducer(bootstrap_servers=broker)) as producer,
    ):

        def send(mind: str, value: Row | list[Row]) -> None:
            producer.send(f"{run.prefix}.events", json.dumps(value).encode(), mind.encode())

        phase, chance = _Phase(run), random.Random(0)
        for mind, stream in streams.items():
            send(mind, [next(stream) for _ in range(_HISTORY)])
        total = _HISTORY * len(_MINDS)
        run.wait_for(total)
        phase.report(f"a backlog of {_HISTORY} events for each mind", total, lag=0)

        for rate in _LIVE_RATES:
            phase, count = _Phase(run), rate * _LIVE_SECONDS
            for turn in range(count):
                mind = chance.choice(_MINDS)
                send(mind, next(streams[mind]))
                time.sleep(max(0, phase.began + (turn + 1) / rate - time.perf_counter()))
            total, lag = total + count, run.lag()
            run.wait_for(total)
            phase.report(f"{rate} a second, to minds at random", count, lag)
        working = run.disk_megabytes() / len(_MINDS)
        run.stop()
        resting = run.disk_megabytes() / len(_MINDS)
        print(f"\nDisk for each mind: {working:.1f} MB at work, {resting:.1f} MB once closed.")


class _Phase:
    def __init__(self, run: Run) -> None:
        self.began = time.perf_counter()
        self._run, self._before, self._cpu = run, run.metrics(), run.cpu_seconds()

    def report(self, name: str, events: int, lag: float) -> None:
        run, seconds = self._run, time.perf_counter() - self.began
        after = run.metrics()
        keys = (f'salience_stage_latency_seconds_{p}{{stage="remember"}}' for p in ("sum", "count"))
        waited, batches = (after[key] - self._before.get(key, 0) for key in keys)
        cores = (run.cpu_seconds() - self._cpu) / seconds
        print(
            f"| {name} | {events / seconds:,.0f} | {waited / batches:.2f} | {lag:,.0f} | "
            f"{cores:.2f} cores | {run.megabytes('VmHWM'):,.0f} MB |",
            flush=True,
        )
