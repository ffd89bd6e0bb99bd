"""A fictional week. Robin Sample, the colleagues, the company and every address are made up."""

from datetime import date
from typing import Any

from demo.desk import OWNER as ROBIN
from demo.desk import Desk

MIKA, NOOR, TEO = "Mika Example", "Noor Placeholder", "Teo Madeup"
GATEWAY, ORDERS, AUDIT = "~/code/payments-gateway", "~/code/orders-db", "~/code/licence-audit"

INBOX = ("Mail", "Inbox")
CALENDAR = ("Calendar", "This week")
TICKET = ("Firefox", "PAY-214 Payments gateway retries charge twice")
RETRY = ("Code", "retry.py — payments-gateway")
IDEMPOTENCY = ("Firefox", "Idempotency keys — Bankly payments API")
PAYMENTS = [
    TICKET, RETRY, IDEMPOTENCY,
    ("Code", "test_retry.py — payments-gateway"),
    ("Code", "bank_client.py — payments-gateway"),
]  # fmt: skip
DASHBOARD = ("Firefox", "Orders database latency — Grafana")
PLAN = ("DBeaver", "orders: query plan")
DATABASE = [
    DASHBOARD, PLAN,
    ("Code", "0042_orders_customer_index.sql — orders-db"),
    ("Code", "order_history.sql — orders-db"),
    ("Firefox", "Building indexes concurrently — orders database handbook"),
]  # fmt: skip
REPORT = ("Writer", "Licence audit report.odt")
LICENCES = [
    REPORT,
    ("Calc", "Licence audit of dependencies.ods"),
    ("Code", "allowed_licences.toml — licence-audit"),
    ("Firefox", "Open source licence policy — Lanternfish wiki"),
]
SLIDES = ("Impress", "Meetup talk: Retries without regret.odp")
TALK = [
    SLIDES,
    ("Obsidian", "Meetup talk outline"),
    ("Excalidraw", "Meetup talk diagram: retry storm"),
]
TRIP = [
    ("Firefox", "Night train to Lisbon — timetable"),
    ("Firefox", "Guesthouses in Alfama, Lisbon"),
    ("Obsidian", "Lisbon trip packing list"),
]

SMOKE_TEST = "python scripts/smoke_test.py --env staging"
TLS_ERROR = (
    "ssl.SSLCertVerificationError: [SSL: CERTIFICATE_VERIFY_FAILED] certificate verify failed: "
    "unable to get local issuer certificate"
)
TLS_FIX = "export SSL_CERT_FILE=~/certs/lanternfish-root.pem"


def events(monday: date) -> list[dict[str, Any]]:
    desk = Desk(monday)
    for day in (_monday, _tuesday, _wednesday, _thursday, _friday):
        day(desk)
    return desk.events


def _morning(desk: Desk, day: int, *standup: tuple[str, str]) -> None:
    desk.sit_down(day, "08:45")
    desk.work([INBOX, CALENDAR], 6)
    desk.chat("#standup", *standup)


def _staging_moves(desk: Desk, words: str, host: str) -> None:
    belief = {"subject": "staging database", "relation": "runs on", "object": host}
    desk.chat("#standup", (NOOR, words), belief=belief, entities=[{"name": NOOR, "role": "DBA"}])


def _monday(desk: Desk) -> None:
    _morning(
        desk, 0,
        (MIKA, "Two customers were charged twice on Saturday. Robin, can you take PAY-214?"),
        (ROBIN, "On it. I suspect the gateway retries after a timeout."),
        (NOOR, "Order history is slow again for our biggest customers."),
    )  # fmt: skip
    desk.sit_down(0, "09:30", GATEWAY)
    desk.read(
        TICKET,
        "When the bank answers after our 8 second timeout, the gateway sends the charge again.\n"
        "Both attempts succeed, so the customer pays twice. Refunded so far: 412.50 EUR.",
        "https://tracker.lanternfish.example/PAY-214",
    )
    desk.work(PAYMENTS, 35)
    desk.run(SMOKE_TEST, TLS_ERROR, exit=1)
    desk.read(
        ("Firefox", "Staging certificates — Lanternfish wiki"),
        "Staging is signed by our own root authority, which Python does not trust by default.\n"
        "Point SSL_CERT_FILE at lanternfish-root.pem. Never switch verification off.",
        "https://wiki.lanternfish.example/staging-certificates",
    )
    desk.run(TLS_FIX)
    desk.run(SMOKE_TEST, "smoke test passed: 6 charges, 0 duplicates")
    desk.work(PAYMENTS, 50)
    desk.sit_down(0, "13:30", AUDIT)
    desk.chat("#legal", (TEO, "Before the release, legal needs to know which licences we ship."))
    desk.run("pip-licenses --format=csv > dependencies.csv")
    desk.work(LICENCES, 40)
    desk.read(
        ("Firefox", "The AGPL in plain words"),
        "If people use your modified AGPL program over a network, you owe them its source code.",
        "https://licences.example/agpl",
    )
    desk.work(LICENCES, 45)
    desk.sit_down(0, "16:00", ORDERS)
    desk.work(DATABASE, 45)


def _tuesday(desk: Desk) -> None:
    _morning(
        desk, 1,
        (ROBIN, "The double charge is reproduced. Adding idempotency keys today."),
    )  # fmt: skip
    _staging_moves(desk, "The staging database runs on db-2 for now.", "db-2")
    desk.sit_down(1, "09:25", GATEWAY)
    desk.read(
        IDEMPOTENCY,
        "Send an Idempotency-Key header with every charge. A repeated key returns the first\n"
        "result and moves no money. Keys expire after 24 hours.",
        "https://docs.bankly.example/idempotency",
    )
    desk.work(PAYMENTS, 45)
    desk.run("docker compose up -d", "Bind for 0.0.0.0:5432 failed: port is already allocated", 1)
    desk.run("git status", "modified: gateway/retry.py")
    desk.run("sudo systemctl stop postgresql")
    desk.run("docker compose up -d", "Container gateway-db Started")
    desk.work(PAYMENTS, 40)
    desk.run("pytest tests/test_retry.py", "14 passed in 2.31s")
    desk.commit("Send one idempotency key with every attempt of a charge")
    desk.look(("1Password", "Bankly sandbox"), 20)
    key = "9f2c" * 8
    desk.run(f"curl -H 'Authorization: Bearer {key}' https://sandbox.bankly.example/v2/charges")
    desk.sit_down(1, "13:15", ORDERS)
    desk.read(
        DASHBOARD,
        "Order history, 95th percentile: 4.8 s. It has doubled since the table passed 30M rows.",
        "https://grafana.lanternfish.example/orders",
    )
    desk.read(PLAN, "Seq Scan on orders, filter customer_id = 8841, rows removed: 31,204,118")
    desk.work(DATABASE, 95)
    desk.sit_down(1, "16:10")
    desk.work(TALK, 35)
    desk.sit_down(1, "20:30")
    desk.work(TRIP, 20)


def _wednesday(desk: Desk) -> None:
    _morning(
        desk, 2,
        (MIKA, "No double charges overnight. Nice work."),
        (TEO, "Lunch on Friday is at the dumpling place by the canal, half past twelve."),
    )  # fmt: skip
    desk.sit_down(2, "09:30", ORDERS)
    desk.work(DATABASE, 60)
    desk.run("psql orders -f migrations/0042_orders_customer_index.sql", "CREATE INDEX")
    desk.read(PLAN, "Index Scan using orders_customer_created_idx. Execution time: 11.4 ms")
    desk.commit("Index orders by customer and date, so order history takes 11 ms, not 4.8 s")
    desk.work(DATABASE, 30)
    desk.sit_down(2, "13:20", GATEWAY)
    desk.work(PAYMENTS, 30)
    desk.run(SMOKE_TEST, TLS_ERROR, exit=1)
    desk.run(TLS_FIX)
    desk.run(SMOKE_TEST, "smoke test passed: 6 charges, 0 duplicates")
    desk.work(PAYMENTS, 25)
    desk.sit_down(2, "15:00", AUDIT)
    desk.work(LICENCES, 40)
    desk.read(
        ("Firefox", "Can a copyleft licence be taken back?"),
        "A copyleft grant is permanent: versions already released stay under the same terms.",
        "https://licences.example/irrevocable",
    )
    desk.read(REPORT, "Finding 1: the invoice renderer, pdfsmith, is AGPL. We must replace it.")
    desk.chat("#legal", (ROBIN, "I'll send Teo the licence audit report by next Tuesday."))
    desk.work(LICENCES, 30)


def _thursday(desk: Desk) -> None:
    _morning(
        desk, 3,
        (ROBIN, "Order history is fast again. Slides for the meetup today."),
    )  # fmt: skip
    _staging_moves(desk, "Heads up: the staging database has moved to db-5.", "db-5")
    desk.sit_down(3, "09:30")
    desk.work(TALK, 50)
    desk.read(SLIDES, "A timeout does not mean that it failed. It means that you do not know.")
    desk.work(TALK, 40)
    desk.sit_down(3, "13:10", AUDIT)
    desk.work(LICENCES, 35)
    desk.read(
        ("Firefox", "ShareAlike and adapted icons"),
        "Anything adapted from a CC BY-SA work has to be shared under that same licence.",
        "https://licences.example/sharealike",
    )
    desk.work(LICENCES, 30)
    desk.sit_down(3, "15:30", ORDERS)
    desk.work(DATABASE, 50)
    desk.sit_down(3, "21:00")
    desk.work(TRIP, 15)
    desk.read(
        TRIP[1],
        "Casa do Farol: a double room with a river view, 84 EUR a night, breakfast included.",
        "https://stays.example/lisbon/alfama",
    )


def _friday(desk: Desk) -> None:
    _morning(desk, 4, (MIKA, "The release is planned for Wednesday, if legal is happy."))
    desk.sit_down(4, "09:30")
    desk.work(TALK, 45)
    desk.sit_down(4, "10:45", AUDIT)
    desk.work(LICENCES, 55)
    desk.sit_down(4, "14:00", ORDERS)
    desk.work(DATABASE, 25)
    desk.run(
        "make migrate ENV=staging",
        "ERROR: canceling statement due to lock timeout on relation orders_archive",
        exit=2,
    )
    desk.work(DATABASE, 15)
    desk.sit_down(4, "15:40", GATEWAY)
    desk.work(PAYMENTS, 40)
    desk.commit("Back off exponentially, with jitter, between attempts")
    desk.run(SMOKE_TEST, TLS_ERROR, exit=1)
