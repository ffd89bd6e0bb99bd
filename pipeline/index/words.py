"""The tantivy index. It reads committed rows from the store, before a search and at close."""

import shutil
from pathlib import Path

import numpy as np
import tantivy

from pipeline.home import make_private, write_whole
from pipeline.store import memories
from pipeline.store.database import Database
from stages.geometry import Mask, Numbers, Scores

_WRITER_BYTES = 32_000_000


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_integer_field("number", indexed=True, fast=True)
    builder.add_text_field("words", tokenizer_name="en_stem", index_option="freq")
    return builder.build()


class WordIndex:
    def __init__(self, folder: Path, db: Database) -> None:
        self._db = db
        self._mark = folder / "revision"
        identity, _, revision = (self._mark.read_text() if self._mark.exists() else "").partition(
            " "
        )
        if identity != db.meta("identity") or int(revision) > db.last("revision"):
            shutil.rmtree(folder, ignore_errors=True)
            revision = "0"
        self._revision = int(revision)
        self._index = tantivy.Index(_schema(), str(make_private(folder)))
        self._index.config_reader("manual")
        self._analyzer = (
            tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.simple())
            .filter(tantivy.Filter.lowercase())
            .filter(tantivy.Filter.stemmer("english"))
            .build()
        )

    def catch_up(self) -> None:
        latest = self._db.last("revision")
        if latest == self._revision:
            return
        writer = self._index.writer(_WRITER_BYTES, 1)
        for page in memories.changed_since(self._db, self._revision):
            for record in page:
                writer.delete_documents_by_term("number", record.number)
                document = tantivy.Document()
                document.add_integer("number", record.number)
                document.add_text("words", record.text)
                writer.add_document(document)
        writer.commit()
        writer.wait_merging_threads()
        write_whole(self._mark, f"{self._db.meta('identity')} {latest}")
        self._revision = latest
        self._index.reload()

    def matching(self, cue: str, count: int, allowed: Mask) -> tuple[Numbers, Scores]:
        self.catch_up()
        schema, searcher = self._index.schema, self._index.searcher()
        terms = [
            (tantivy.Occur.Should, tantivy.Query.term_query(schema, "words", word, "freq"))
            for word in dict.fromkeys(self._analyzer.analyze(cue))
        ]
        hits = searcher.search(tantivy.Query.boolean_query(terms), count, count=False).hits
        numbers = np.array(searcher.fast_field_values("number", [at for _, at in hits]), np.int64)
        kept = allowed[numbers]
        return numbers[kept], np.array([score for score, _ in hits], np.float64)[kept]
