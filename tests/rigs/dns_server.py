"""A loopback DNS server that a test scripts. A name that it was not told of does not exist."""

import socket
import threading
from collections import defaultdict

import dns.message
import dns.rcode
import dns.rdatatype
import dns.reversename
import dns.rrset

EVERY_NAME = "*"
SOA = ". . 1 3600 600 86400 {ttl}"


def reverse_name(address):
    return dns.reversename.from_address(address).to_text(omit_final_dot=True)


class DnsServer:
    def __init__(self, port=0, ttl=300):
        self.ttl = ttl
        self.questions = []  # (name, type), in order of arrival
        self.queries = set()  # (id, name, type), so a retransmission is not counted
        self._records = defaultdict(lambda: defaultdict(list))
        self._faults = {}
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self._socket.bind(("127.0.0.1", port))
        self.address = f"127.0.0.1:{self._socket.getsockname()[1]}"
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def add(self, name, kind, *values):
        """Records in zone file syntax: add("example.net", "MX", "10 mx.example.net.")."""
        self._records[name.lower()][kind].extend(values)

    def add_host(self, name, address):
        """An address record, and the PTR that it confirms."""
        self.add(name, "AAAA" if ":" in address else "A", address)
        self.add(reverse_name(address), "PTR", f"{name}.")

    def servfail(self, name=EVERY_NAME):
        self._faults[name] = "servfail"

    def silence(self, name=EVERY_NAME):
        self._faults[name] = "silence"

    def delay(self, seconds, name=EVERY_NAME):
        self._faults[name] = seconds

    def recover(self):
        self._faults.clear()

    def stop(self):
        self._socket.sendto(b"", self._socket.getsockname())
        self._thread.join()
        self._socket.close()

    def _serve(self):
        while True:
            packet, client = self._socket.recvfrom(4096)
            if not packet:
                return
            query = dns.message.from_wire(packet)
            name = query.question[0].name.to_text(omit_final_dot=True).lower()
            kind = dns.rdatatype.to_text(query.question[0].rdtype)
            self.questions.append((name, kind))
            self.queries.add((query.id, name, kind))
            response = dns.message.make_response(query, recursion_available=True)
            fault = self._faults.get(name, self._faults.get(EVERY_NAME))
            if fault == "servfail":
                response.set_rcode(dns.rcode.SERVFAIL)
            else:
                self._answer(response, name, kind)
            if isinstance(fault, int | float):
                timer = threading.Timer(fault, self._send, (response, client))
                timer.daemon = True
                timer.start()
            elif fault != "silence":
                self._send(response, client)

    def _answer(self, response, name, kind):
        records = self._records.get(name, {})
        if "CNAME" in records and kind != "CNAME":
            response.answer.append(self._record_set(name, "CNAME", records["CNAME"]))
            self._answer(response, records["CNAME"][0].rstrip("."), kind)
        elif kind in records:
            response.answer.append(self._record_set(name, kind, records[kind]))
        else:
            response.authority.append(self._record_set("", "SOA", [SOA.format(ttl=self.ttl)]))
            if not records:
                response.set_rcode(dns.rcode.NXDOMAIN)

    def _record_set(self, name, kind, values):
        return dns.rrset.from_text_list(f"{name}.", self.ttl, "IN", kind, values)

    def _send(self, response, client):
        if self._thread.is_alive():
            self._socket.sendto(response.to_wire(), client)
