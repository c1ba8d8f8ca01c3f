"""DNS questions and answers, as the checks see them."""

from collections.abc import Generator
from typing import Literal

from msgspec import Struct

FAILURE_TTL = 2.0

RecordType = Literal["A", "AAAA", "MX", "PTR", "TXT"]
DnsOutcome = Literal["answer", "no_name", "no_data", "failure", "timeout"]
Question = tuple[str, RecordType]


class Answer(Struct, frozen=True):
    outcome: DnsOutcome
    records: tuple[str, ...] = ()  # addresses, texts, or lower-case names with the best MX first
    ttl: float = FAILURE_TTL

    @property
    def failed(self) -> bool:
        return self.outcome in ("failure", "timeout")


# It yields the questions of one round, and is sent their answers in the same order.
Inquiry = Generator[list[Question], list[Answer], None]
