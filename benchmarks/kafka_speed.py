"""The Kafka runner's throughput beside the embedded runner's, and its latency."""

import json
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from kafka import KafkaConsumer, KafkaProducer, TopicPartition

from benchmarks.kafka_rig import SALIENCE, Row, Run, throwaway_broker, window_events

_REPEATS = 3
_TIMED_EVENTS = 60


def main(data: Path) -> None:
    path, events = data / "windows" / "events.jsonl", window_events(data)
    with throwaway_broker() as broker:
        ways: dict[str, Callable[[], float]] = {
            "embedded: `ingest`": lambda: _embedded(path),
            "Kafka: `ingest --kafka`": lambda: _own_producer(broker, path, len(events)),
            "Kafka: a plain client, one event a message": lambda: _plain_client(broker, events),
        }
        rounds = [[measure() for measure in ways.values()] for _ in range(_REPEATS)]
        medians = [statistics.median(times) for times in zip(*rounds, strict=True)]
        print("| runner | seconds | events a second | of embedded |\n|---|---|---|---|")
        for name, seconds in zip(ways, medians, strict=True):
            rate = len(events) / seconds
            print(f"| {name} | {seconds:.1f} | {rate:,.0f} | {medians[0] / seconds:.0%} |")
        waits = sorted(_latencies(broker, events))
    print("\n| produce to `salience.attended`, one event a second | seconds |\n|---|---|")
    print(f"| median of {len(waits)} | {statistics.median(waits):.3f} |")
    print(f"| slowest | {waits[-1]:.3f} |")


def _embedded(path: Path) -> float:
    with tempfile.TemporaryDirectory() as home:
        began = time.perf_counter()
        subprocess.run([*SALIENCE, "ingest", path, "--home", home], check=True, capture_output=True)
        return time.perf_counter() - began


def _own_producer(broker: str, path: Path, count: int) -> float:
    with closing(Run(broker)) as run:
        began = time.perf_counter()
        command = [*SALIENCE, "ingest", path, *run.flags, "--json"]
        sent = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)["sent"]
        assert sent == count
        run.wait_for(sent)
        return time.perf_counter() - began


def _plain_client(broker: str, events: list[Row]) -> float:
    with closing(Run(broker)) as run, closing(KafkaProducer(bootstrap_servers=broker)) as producer:
        began = time.perf_counter()
        for event in events:
            producer.send(f"{run.prefix}.events", json.dumps(event).encode(), b"default")
        producer.flush()
        run.wait_for(len(events))
        return time.perf_counter() - began


def _latencies(broker: str, events: list[Row]) -> list[float]:
    """Only an event that changes working memory is announced; each has a second to be."""
    with (
        closing(Run(broker)) as run,
        closing(KafkaProducer(bootstrap_servers=broker)) as producer,
        closing(KafkaConsumer(bootstrap_servers=broker, auto_offset_reset="earliest")) as consumer,
    ):
        topic = f"{run.prefix}.attended"
        consumer.assign([TopicPartition(topic, n) for n in consumer.partitions_for_topic(topic)])
        produced, waits = {}, {}
        for event in events:
            produced[event["id"]] = began = time.perf_counter()
            producer.send(f"{run.prefix}.events", json.dumps(event).encode(), b"default")
            while (left := began + 1 - time.perf_counter()) > 0:
                for records in consumer.poll(left * 1000).values():
                    for memory in (m for r in records for m in json.loads(r.value)["memories"]):
                        latest = max(memory["events"], key=produced.__getitem__)
                        waits.setdefault(latest, time.perf_counter() - produced[latest])
            if len(waits) >= _TIMED_EVENTS:
                break
        return list(waits.values())
