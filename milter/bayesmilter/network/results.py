"""What only the live server can find out about a message.

The numbers are stored in training sets and journals, so they never change.
"""

from enum import IntEnum

from msgspec import Struct


class DomainCheck(IntEnum):
    """How the client relates to a domain that the message claims."""

    NO_ANSWER = 0
    OWN_SERVER = 1  # an A, AAAA or MX address of the domain
    OWN_NAME = 2  # its confirmed name is under the domain, or that of its MX hosts or their PTRs
    OWN_NETWORK = 3  # in the /24 or /48 of one of the domain's addresses
    FOREIGN = 4
    NO_SUCH_DOMAIN = 5


class NameCheck(IntEnum):
    """The client's reverse DNS."""

    NO_ANSWER = 0
    CONFIRMED = 1
    UNCONFIRMED = 2  # a PTR whose name does not lead back to the client
    NO_NAME = 3


class Findings(Struct, frozen=True):
    sender_domain: DomainCheck = DomainCheck.NO_ANSWER
    from_domain: DomainCheck = DomainCheck.NO_ANSWER
    client_name: NameCheck = NameCheck.NO_ANSWER
    answers_our_mail: bool = False
