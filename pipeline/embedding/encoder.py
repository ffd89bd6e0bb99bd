"""An ONNX sentence encoder."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
import onnxruntime
from tokenizers import Tokenizer, Truncation

from pipeline.embedding.files import find_files
from stages.geometry import Vectors, unit


class OnnxEncoder:
    max_tokens = 256

    def __init__(self, model: str) -> None:
        self.name = model
        files = find_files(model)
        self._tokenizer = Tokenizer.from_file(str(files.tokenizer)).compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(
            str(files.weights), options, providers=["CPUExecutionProvider"]
        )
        self._inputs = {given.name for given in self._session.get_inputs()}
        self.dimensions: int = self._session.get_outputs()[0].shape[-1]
        self._workers = ThreadPoolExecutor(min(os.cpu_count() or 1, 8), "salience-embed")

    def count_tokens(self, text: str) -> int:
        return len(self._tokenizer.encode(text, padding=None, truncation=None).ids)

    def embed(self, texts: Sequence[str]) -> Vectors:
        # One text a call: in a batch, an int8 model's vector depends on its neighbours.
        run = self._workers.map if len(texts) > 1 else map
        return np.array(list(run(self._one, texts)), np.float32).reshape(-1, self.dimensions)

    def embed_cue(self, cue: str) -> Vectors:
        return self._one(cue)

    def _one(self, text: str) -> Vectors:
        # The model's tokenizer.json would pad, and cut at 128 tokens, unless told otherwise.
        cut = Truncation(max_length=self.max_tokens)
        ids = np.array([self._tokenizer.encode(text, padding=None, truncation=cut).ids], np.int64)
        feed = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        states = self._session.run(None, {name: feed[name] for name in self._inputs})[0]
        return unit(states[0].mean(axis=0))


@cache
def load_encoder(model: str) -> OnnxEncoder:
    """One per process, shared by all its minds."""
    return OnnxEncoder(model)
