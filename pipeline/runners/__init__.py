"""What drives the stages: the embedded runner, and Kafka."""
