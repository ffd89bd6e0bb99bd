"""The five stages as Faust agents on Apache Kafka. docs/kafka.md has the operator's view."""
