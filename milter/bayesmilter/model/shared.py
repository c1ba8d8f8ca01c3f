"""One copy of a model in memory for all scoring processes. No change to the model's file can reach it."""

import mmap
import os
from typing import BinaryIO

from msgspec import Struct
from msgspec.structs import replace

from bayesmilter.model.file import decode_model, encode_model
from bayesmilter.model.info import ModelInfo
from bayesmilter.model.model import Model


class SharedModel(Struct, frozen=True):
    file: BinaryIO  # in memory
    info: ModelInfo  # an older release's model would get another id from being written again

    @classmethod
    def of(cls, model: Model) -> "SharedModel":
        file = os.fdopen(os.memfd_create("bayesmilter model"), "wb")
        file.write(encode_model(model))
        file.flush()
        return cls(file, model.info)

    def mapped(self) -> Model:
        memory = mmap.mmap(self.file.fileno(), 0, prot=mmap.PROT_READ)
        memory.madvise(mmap.MADV_DONTFORK)  # or a child that decodes documents would keep an old model alive
        return replace(decode_model(memory), info=self.info)
