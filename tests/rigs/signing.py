"""DKIM keys that are made for one run, and dkimpy to sign and verify with them."""

import base64
import functools

import dkim
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ed25519, rsa


class Key:
    def __init__(self, selector):
        """`selector` is "ed25519", or "rsa" and a number of bits."""
        self.selector = selector
        if selector == "ed25519":
            key = ed25519.Ed25519PrivateKey.generate()
            self._private = base64.b64encode(key.private_bytes_raw())
            self.kind, public = "ed25519", key.public_key().public_bytes_raw()
        else:
            key = rsa.generate_private_key(65537, int(selector[3:]))
            self._private = key.private_bytes(
                serialization.Encoding.PEM,
                serialization.PrivateFormat.TraditionalOpenSSL,
                serialization.NoEncryption(),
            )
            self.kind = "rsa"
            public = key.public_key().public_bytes(
                serialization.Encoding.DER, serialization.PublicFormat.SubjectPublicKeyInfo
            )
        self.record = f"v=DKIM1; k={self.kind}; p={base64.b64encode(public).decode()}"

    def publish(self, dns, domain):
        publish_text(dns, f"{self.selector}._domainkey.{domain}", self.record)
        return self

    def sign(self, raw, domain, forms="relaxed/relaxed", **options):
        signature = dkim.sign(
            raw,
            self.selector.encode(),
            domain.encode(),
            self._private,
            canonicalize=tuple(forms.encode().split(b"/")),
            signature_algorithm=f"{self.kind}-sha256".encode(),
            **options,
        )
        return signature.replace(b"\r\n", b"\n") + raw

    def verifies(self, raw):
        return dkim.verify(raw, dnsfunc=lambda *_, **__: self.record.encode())


key = functools.cache(Key)


def publish_text(dns, name, text):
    dns.add(name, "TXT", " ".join(f'"{text[start : start + 250]}"' for start in range(0, len(text), 250)))
