"""One copy of a model in memory for all scoring processes. No change to the model's file can reach it."""

import mmap
import os
from typing import BinaryIO

from msgspec.structs import replace

from bayesmilter.model.file import decode_model, encode_model
from bayesmilter.model.model import Model


def shared_copy(model: Model) -> BinaryIO:
    """A file in memory, whose descriptor is all that another process needs."""
    file = os.fdopen(os.memfd_create("bayesmilter model"), "wb")
    file.write(encode_model(model))
    file.flush()
    return file


def mapped_model(descriptor: int) -> Model:
    memory = mmap.mmap(descriptor, 0, prot=mmap.PROT_READ)
    memory.madvise(mmap.MADV_DONTFORK)  # or a child that decodes documents would keep an old model alive
    model = decode_model(memory)
    return replace(model, info=model.info.serving())
