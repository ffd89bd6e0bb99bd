"""The tantivy index. It reads committed rows from the store, before a search and at close.

It is derived: whenever it cannot be trusted it is rebuilt, and `notices` says so.
"""

import logging
import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import tantivy

from pipeline.home import write_whole
from pipeline.index.word_faults import UNBUILT, WordIndexError, failures
from pipeline.index.word_search import KEYS, NUMBER, SPELLINGS, TEXT, WordSearch
from pipeline.store import memories
from pipeline.store.database import Database
from schemas.memory import Record
from stages.attend.terms import RULES, Term, index_terms
from stages.attend.traits import traits

# About a second of indexing.
_BACKLOG_REVISIONS = 16_384
_WRITER_BYTES = 32_000_000
# The rest of an address is mostly tokens and tracking.
_URL_CHARACTERS = 200


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_integer_field(NUMBER, indexed=True, fast=True)
    builder.add_text_field(KEYS, tokenizer_name="whitespace", index_option="freq")
    builder.add_text_field(SPELLINGS, tokenizer_name="whitespace", index_option="basic")
    # Dozens of scattered texts are read for each answer, far faster from here than from DuckDB.
    builder.add_bytes_field(TEXT, stored=True, indexed=False)
    return builder.build()


@dataclass(frozen=True, slots=True)
class _Mark:
    """What the index holds. It is written after each commit."""

    store: str
    revision: int = 0
    highest: int = 0
    documents: int = 0

    @classmethod
    def read(cls, path: Path) -> "_Mark":
        store, revision, highest, documents = path.read_text().rsplit(" ", 3)
        return cls(store, int(revision), int(highest), int(documents))

    def write(self, path: Path) -> None:
        write_whole(path, f"{self.store} {self.revision} {self.highest} {self.documents}")


class WordIndex:
    def __init__(self, folder: Path, db: Database) -> None:
        self._folder = folder
        self._db = db
        self._blank = self._mark = _Mark(f"{db.meta('identity')}/{RULES}")
        self._considered = db.last("revision")
        self._index: tantivy.Index | None = None
        self.notices: list[str] = []
        """Repairs that nobody has been told of yet."""

    def search(self, terms: Sequence[Term]) -> WordSearch:
        index = self.catch_up()
        return WordSearch(index.schema, index.searcher(), terms)

    def save(self) -> None:
        """Spare the next search the catching up. A failure loses nothing, so it is only said."""
        try:
            self.catch_up()
        except WordIndexError as error:
            logging.getLogger(__name__).warning("%s", error)

    def catch_up(self) -> tantivy.Index:
        try:
            with failures():
                return self._add_changes(self._index or self._open())
        except WordIndexError:
            return self.rebuild("was damaged")

    def catch_up_if_due(self) -> None:
        """During a long import, so that the first question after it does not wait for all of it."""
        if self._db.last("revision") - self._considered >= _BACKLOG_REVISIONS:
            self._considered = self._db.last("revision")
            # Events are stored all the same, and the next search says what is wrong.
            with suppress(WordIndexError):
                self.catch_up()

    def rebuild(self, fault: str) -> tantivy.Index:
        with failures():
            self._index, self._mark = None, self._blank
            if self._folder.is_dir():
                shutil.rmtree(self._folder)
            index = self._add_changes(self._attach())
        self.notices.append(f"the word index {fault}, and has been rebuilt from the store")
        return index

    def _open(self) -> tantivy.Index:
        if not self._folder.is_dir() or not any(self._folder.iterdir()):
            return self.rebuild("was missing")
        if [path.name for path in self._folder.iterdir()] == [UNBUILT]:
            (self._folder / UNBUILT).unlink()
            return self._attach()
        self._mark = _Mark.read(self._folder / "mark")
        if self._mark.store != self._blank.store or self._mark.revision > self._db.last("revision"):
            return self.rebuild("was out of date")
        index = self._attach()
        if index.searcher().num_docs < self._mark.documents:
            return self.rebuild("was incomplete")
        return index

    def _attach(self) -> tantivy.Index:
        self._folder.mkdir(mode=0o700, exist_ok=True)
        if self._mark is self._blank:
            self._mark.write(self._folder / "mark")
        self._index = tantivy.Index(_schema(), str(self._folder))
        self._index.config_reader("manual")
        return self._index

    def _add_changes(self, index: tantivy.Index) -> tantivy.Index:
        mark, latest = self._mark, self._db.last("revision")
        if latest == mark.revision:
            return index
        writer = index.writer(_WRITER_BYTES, 1)
        # A crash between the commit and the mark leaves documents that are about to be added again.
        unsure = index.searcher().num_docs > mark.documents
        highest = mark.highest
        for page in memories.changed_since(self._db, mark.revision):
            for record in page:
                if unsure or record.number <= mark.highest:
                    writer.delete_documents_by_term(NUMBER, record.number)
                writer.add_document(_document(record))
                highest = max(highest, record.number)
        writer.commit()
        writer.wait_merging_threads()
        index.reload()
        self._mark = _Mark(mark.store, latest, highest, index.searcher().num_docs)
        self._mark.write(self._folder / "mark")
        return index


def _document(record: Record) -> tantivy.Document:
    address = (record.url or "").partition("://")[2] or record.url or ""
    place = (record.title, address[:_URL_CHARACTERS], record.app, record.actor)
    keys, spellings = index_terms(
        "\n".join([record.text, *(name for name in place if name and name != record.text)])
    )
    document = tantivy.Document()
    document.add_integer(NUMBER, record.number)
    document.add_text(KEYS, " ".join(keys + traits(record.text)))
    document.add_text(SPELLINGS, " ".join(spellings))
    document.add_bytes(TEXT, record.text.encode())
    return document
