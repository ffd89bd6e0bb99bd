"""How to reach the cluster, and how Salience lays itself out there."""

import re
import ssl
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, SecretStr, model_validator

from schemas.base import Model
from schemas.errors import SalienceError, UsageError

TopicName = Annotated[str, Field(pattern=r"^[A-Za-z0-9._-]{1,200}$")]
_ADDRESS = re.compile(r"(?:[\w.-]+|\[[0-9a-fA-F:]+\]):(\d{1,5})")
_CLIENT_ID = "salience"


class BrokerError(SalienceError):
    """Kafka cannot be reached, or it refused."""


class KafkaSettings(Model):
    prefix: TopicName = Field("salience", description="What every topic's name starts with.")
    input_topic: TopicName | None = Field(None, description="Read in place of PREFIX.events.")
    fields: dict[str, str] = Field(
        default_factory=dict, description="For events of another shape: field to dotted path."
    )
    group: str | None = Field(None, description="The consumer group. Default: the prefix.")
    start: Literal["earliest", "latest"] = Field(
        "earliest", description="Where a new group starts on the input topic."
    )
    partitions: int = Field(6, ge=1, description="Of each new topic: the most workers that help.")
    replication: int | None = Field(None, ge=1, description="Default: the cluster's.")
    retention_days: float = Field(7, gt=0, description="Of each new topic but canon.")
    queries: bool = Field(True, description="Answer the queries topic.")
    attended: bool = Field(True, description="Put the text of attended memories on its topic.")
    canon: bool = Field(True, description="Publish the canon topic.")
    dead_letters: bool = Field(True, description="Put redacted content in dead letters.")
    session_seconds: float = Field(
        10, ge=1, le=300, description="The silence after which a worker counts as dead."
    )
    timeout_seconds: float = Field(
        30, ge=1, description="How long a command waits for a broker that does not answer."
    )
    tls: bool = Field(False, description="Connect with TLS.")
    tls_ca: Path | None = Field(None, description="Trusted certificates. Default: the system's.")
    tls_certificate: Path | None = Field(None, description="This client's certificate.")
    tls_key: Path | None = Field(None, description="Its key, if that is a file of its own.")
    sasl_mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] | None = Field(
        None, description="How to log in."
    )
    sasl_username: str | None = Field(None, description="Who logs in.")
    sasl_password: SecretStr | None = Field(None, description="Their password.")

    @model_validator(mode="after")
    def _login_is_whole(self) -> Self:
        given = [self.sasl_mechanism, self.sasl_username, self.sasl_password]
        if any(given) and not all(given):
            raise ValueError("sasl_mechanism, sasl_username and sasl_password go together")
        if self.queries and not self.attended:
            self.queries = False  # Answers would show on that topic what was turned off.
        return self

    @property
    def group_id(self) -> str:
        return self.group or self.prefix

    def client_options(self, brokers: str) -> dict[str, Any]:
        """Arguments for any client: kafka-python and aiokafka give them the same names."""
        context = self._tls_context()
        protocol = "SSL" if context else "PLAINTEXT"
        options: dict[str, Any] = {
            "bootstrap_servers": parse_brokers(brokers),
            "client_id": _CLIENT_ID,
            "security_protocol": f"SASL_{protocol}" if self.sasl_mechanism else protocol,
            "ssl_context": context,
        }
        if self.sasl_password:
            options["sasl_mechanism"] = self.sasl_mechanism
            options["sasl_plain_username"] = self.sasl_username
            options["sasl_plain_password"] = self.sasl_password.get_secret_value()
        return options

    def _tls_context(self) -> ssl.SSLContext | None:
        files = [path for path in (self.tls_ca, self.tls_certificate, self.tls_key) if path]
        if not (self.tls or files):
            return None
        try:
            context = ssl.create_default_context(cafile=self.tls_ca)
            if self.tls_certificate:
                context.load_cert_chain(self.tls_certificate, self.tls_key)
        except OSError as error:
            names = ", ".join(map(str, files))
            raise UsageError(f"cannot load the TLS files ({names}): {error}") from error
        return context


def parse_brokers(brokers: str) -> list[str]:
    addresses = [address.strip() for address in brokers.split(",")]
    for address in addresses:
        match = _ADDRESS.fullmatch(address)
        if not match or not 0 < int(match[1]) < 2**16:
            raise UsageError(f"a broker's address is HOST:PORT, not {address!r}")
    return addresses
