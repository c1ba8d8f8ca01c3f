"""A loopback resolver in which every name exists, and has SPF, DMARC and a DKIM key.

It has a process of its own and builds its packets by hand, because the tests' scripted server can't keep
to a set delay at thousands of questions a second.
"""

import asyncio
import multiprocessing
import socket
import struct
import zlib

from dns.rdatatype import MX, PTR, TXT, A

from rigs.signing import key

TTL = 3600
SELECTOR = "rsa2048"
SPF = "v=spf1 include:_spf.example.net -all"
TEXTS = {
    "_dmarc": "v=DMARC1; p=reject",
    "_spf": "v=spf1 ip4:198.18.0.0/16 ~all",
}  # by first label
HEADER_BYTES = 12
QUESTION_NAME = b"\xc0\x0c"  # a pointer (RFC 1035, 4.1.4)
RESPONSE_FLAGS = 0x8180
SOA = b"\0" + struct.pack("!HHIH", 6, 1, TTL, 22) + b"\0\0" + struct.pack("!5I", 1, TTL, TTL, TTL, TTL)


class Resolver(asyncio.DatagramProtocol):
    def __init__(self):
        self.delay = multiprocessing.RawValue("d")  # seconds
        self.questions = multiprocessing.RawValue("Q")
        key(SELECTOR)  # made before the fork, so that signers have the same one
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as self._socket:
            self._socket.bind(("127.0.0.1", 53))
            self._process = multiprocessing.get_context("fork").Process(target=self._serve, daemon=True)
            self._process.start()

    def stop(self):
        self._process.terminate()
        self._process.join()

    def datagram_received(self, query, client):
        self.questions.value += 1
        self._loop.call_later(self.delay.value, self._socket.sendto, _response(query), client)

    def _serve(self):
        self._loop = asyncio.new_event_loop()
        self._loop.run_until_complete(self._loop.create_datagram_endpoint(lambda: self, sock=self._socket))
        self._loop.run_forever()


def _response(query):
    question = query[HEADER_BYTES : query.index(0, HEADER_BYTES) + 5]
    kind, digest = int.from_bytes(question[-4:-2]), zlib.crc32(question[:-4].lower())
    data = {
        A: bytes([100, 64]) + digest.to_bytes(4)[:2],
        MX: b"\0\x0a\x02mx" + QUESTION_NAME,
        PTR: b"\x08%08x\x07example\0" % digest,
    }.get(kind)
    if kind == TXT:
        label = question[1 : 1 + question[0]].decode().lower()
        text = (key(SELECTOR).record if label == SELECTOR else TEXTS.get(label, SPF)).encode()
        data = b"".join(bytes([len(part)]) + part for part in (text[:250], text[250:]) if part)
    record = QUESTION_NAME + struct.pack("!HHIH", kind, 1, TTL, len(data)) + data if data else SOA
    return query[:2] + struct.pack("!5H", RESPONSE_FLAGS, 1, bool(data), not data, 0) + question + record
