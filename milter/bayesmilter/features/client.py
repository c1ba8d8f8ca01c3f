"""The ip and ip-given-sender nodes: where the message came from, and whether its sender mails from there."""

from ipaddress import IPv6Address

from bayesmilter.features import layout
from bayesmilter.features.collector import FeatureCollector
from bayesmilter.mail.domains import canonical_domain, organisation_of, registered_domain
from bayesmilter.mail.message import Message
from bayesmilter.network.query import NetworkResults


def read_client(message: Message, results: NetworkResults | None, collector: FeatureCollector) -> None:
    envelope = message.envelope
    client = envelope.client
    if client is None:
        return
    host, network, provider = networks_of_client(client.address)
    helo = registered_domain(canonical_domain(client.helo))
    collector.name(
        layout.ROUTE, f"client {host}", f"network {network}", f"network {provider}", f"helo {helo}"
    )
    owner = registered_domain(client.name) if client.name else ""
    if owner:
        collector.name(layout.ROUTE, f"client domain {owner}")
        collector.attribute(layout.HELO_MATCHES, helo == owner)
    if owner or results is None or "client_name" in results:
        collector.attribute(layout.CLIENT_NAMED, bool(owner))

    sender = helo if envelope.sender == "" else organisation_of(envelope.sender or message.author)
    if owner and sender:
        collector.attribute(layout.CLIENT_IN_DOMAIN, owner == sender)
    for domain in {sender, organisation_of(message.author)} - {""}:
        collector.name(layout.PAIRING, f"{domain} from {network}", f"{domain} from {owner or provider}")


def networks_of_client(address: str) -> tuple[str, str, str]:
    """The host, its network and its provider. One IPv6 host has a whole /64."""
    if ":" in address:
        groups = IPv6Address(address).exploded
        return f"{groups[:19]}::/64", f"{groups[:14]}::/48", f"{groups[:9]}::/32"
    network = address.rpartition(".")[0]
    return address, f"{network}.0/24", f"{network.rpartition('.')[0]}.0.0/16"
