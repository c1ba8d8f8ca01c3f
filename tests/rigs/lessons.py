"""Lessons about generated mail, for tests that teach the training set directly."""

import random
from functools import cache

from bayesmilter.features.extract import extract_stored
from bayesmilter.mail.message import stored_message
from bayesmilter.mail.site import Site
from bayesmilter.store.teaching import Lesson
from bayesmilter.store.votes import ADMINISTRATOR, LessonKind
from rigs.generated_mail import generate, simple


def lesson(label, number, *, spam=None, teacher=ADMINISTRATOR, kind=LessonKind.BULK, **more):
    """About generated message `number` of class `label`. `spam` gives it another label than its own."""
    identity, evidence = _read(label, number)
    return Lesson(identity, evidence, label == "spam" if spam is None else spam, teacher, kind, **more)


def newsletter(number):
    """Ham that is unlike the rest, so that a model can turn against all of it. Its class is "news"."""
    words = random.Random(number).choices(
        [f"harbour{letter}" for letter in "abcdefghijklmnopqrstuvwxyz"], k=20
    )
    return simple(" ".join(words), subject=f"Tide tables {number}", author="club@sailing.example")


def folders(ham, spam):
    return [lesson("ham", n) for n in range(ham)] + [lesson("spam", n) for n in range(spam)]


@cache
def _read(label, number):
    message = stored_message(newsletter(number) if label == "news" else generate(label, number), Site())
    return message.identity, extract_stored(message, Site()).to_bytes()
