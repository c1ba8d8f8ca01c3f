"""Rules on attachments, headers and the display name."""

import pytest

from bayesmilter.config.rules import Origin, Rule
from rigs.reading import message_of, multipart

MESSAGE = message_of(
    "From: =?utf-8?q?IT_H=D0=B5lpdesk?= <a@example.net>\nX-Mailer: one\nX-Mailer: Bulk [2]\n"
    + multipart("\nHello.", 'Content-Type: application/zip; name="Scan.ISO. "\n\nx')
)


@pytest.mark.parametrize(
    ("field", "matching", "other"),
    [
        ("attachments", "*.iso", "*.zip"),
        ("attachment_types", "application/*", "image/*"),
        ("headers", "x-mailer: bulk [2]", "Subject: *"),
        ("display_names", "*helpdesk", "helpdesk"),
    ],
)
def test_a_condition_matches_what_the_recipient_sees(field, matching, other):
    rules = [Rule("tag", **{field: patterns}) for patterns in ((other, matching), (other,))]
    assert [rule.matches_origin(Origin(message=MESSAGE)) for rule in rules] == [True, False]
    with pytest.raises(ValueError, match="anyone can write"):
        Rule("allow", **{field: (matching,)})


def test_a_running_service_applies_them(make_service):
    service = make_service(rules=[{"action": "hold", "headers": ["Subject: *payroll*"]}]).start()
    held = [
        bool(service.judge(b"Subject: %b\n\nHello.\n" % text).quarantined) for text in (b"Payroll", b"Hi")
    ]
    assert held == [True, False]
