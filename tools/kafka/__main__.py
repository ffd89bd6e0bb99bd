"""`python -m tools.kafka PORT`: a throwaway Apache Kafka on loopback, in the foreground."""

import argparse
import signal
import sys
import tempfile
from pathlib import Path

from tools.kafka.broker import Broker, BrokerError, fetch_jars


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tools.kafka", description=__doc__)
    parser.add_argument("port", type=int, nargs="?", default=9092)
    parser.add_argument("--fetch", action="store_true", help="only download the jars")
    arguments = parser.parse_args()
    for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, signal.default_int_handler)
    try:
        if arguments.fetch:
            print(fetch_jars())
            return 0
        return serve(arguments.port)
    except BrokerError as error:
        print(error, file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 0


def serve(port: int) -> int:
    with tempfile.TemporaryDirectory(prefix="salience-kafka-") as folder:
        broker = Broker(Path(folder), port)
        try:
            broker.start()
            print(f"Apache Kafka is ready on {broker.address}. Ctrl-C ends it.", flush=True)
            return broker.wait()
        finally:
            broker.kill()  # Its data is about to be deleted, so a clean shutdown saves nothing.


if __name__ == "__main__":
    sys.exit(main())
