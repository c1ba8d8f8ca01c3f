"""What a folder is for, judged by the names that mail clients and Gmail give it in common languages."""

import re
import unicodedata
from enum import Enum
from functools import lru_cache


class Role(Enum):
    """In rising order of precedence. The value says in a report what was left out."""

    KEPT = "in ordinary folders"
    LABELLED_HAM = "that Gmail does not label as spam"
    NOT_MAIL = "of the files, as no mail"
    SENT = "in Sent"
    DRAFTS = "in Drafts"
    UNREAD = "not yet read"
    TRASH = "in Trash or marked as deleted"
    DOUBTFUL = "flagged as junk, or in folders whose names hint at spam"
    JUNK = "in Junk"


_NAMES = {
    Role.JUNK: """junk, spam, junk e-mail, junk email, junk mail, junkmail, bulk mail, $junk, junk-e-mail,
        spamverdacht, unerwünscht, courrier indésirable, indésirables, pourriel, pourriels, correo no deseado,
        no deseado, correo basura, posta indesiderata, indesiderata, lixo eletrônico, lixo eletrónico,
        ongewenste e-mail, ongewenst, skräppost, søppelpost, uønsket e-post, uønsket mail, roskaposti,
        wiadomości-śmieci, niechciane, nevyžádaná pošta, levélszemét, gereksiz, istenmeyen, ανεπιθύμητα, спам,
        нежелательная почта, 垃圾邮件, 垃圾郵件, 迷惑メール, 스팸함, 스팸, 정크 메일""",
    Role.TRASH: """trash, bin, deleted, deleted items, deleted messages, wastebasket, recycle bin, expunged,
        papierkorb, gelöscht, gelöschte elemente, gelöschte objekte, corbeille, éléments supprimés, papelera,
        elementos eliminados, cestino, posta eliminata, lixeira, lixo, itens excluídos, itens eliminados,
        prullenbak, prullenmand, verwijderde items, papperskorgen, papperskorg, borttagna objekt, papirkurv,
        slettet post, roskakori, kosz, elementy usunięte, koš, odstraněná pošta, kuka, çöp kutusu, κάδος,
        корзина, удаленные, удалённые, кошик, 已删除, 已删除邮件, 垃圾箱, 垃圾桶, 废件箱, 刪除的郵件, ゴミ箱,
        ごみ箱, 削除済みアイテム, 휴지통, 지운 편지함""",
    Role.SENT: """sent, sent items, sent mail, sent messages, sent-mail, outbox, unsent messages, gesendet,
        gesendete elemente, gesendete objekte, envoyés, éléments envoyés, messages envoyés, enviados,
        elementos enviados, itens enviados, posta inviata, inviata, verzonden, verzonden items, skickat,
        sendt, lähetetyt, wysłane, odeslaná pošta, отправленные, 已发送, 已发送邮件, 寄件備份, 送信済み,
        送信済みアイテム, 보낸편지함""",
    Role.DRAFTS: """drafts, draft, templates, postponed, entwürfe, entwurf, brouillons, borradores, bozze,
        rascunhos, concepten, utkast, kladder, luonnokset, kopie robocze, koncepty, черновики, 草稿, 草稿箱,
        下書き, 임시보관함""",
}
_ROLES = {name.strip(): role for role, names in _NAMES.items() for name in names.split(",")}
_PRECEDENCE = list(Role)
_HINT_OF_SPAM = re.compile(r"(?<![a-z])(?:spams?|junk|phishing|quarantine)(?![a-z])")
_HINT_OF_TRASH = re.compile(r"(?<![a-z])(?:trash|deleted)(?![a-z])")
_DENIAL = re.compile(r"(?<![a-z])(?:not?|non|kein)[ _-]?(?:spam|junk)")
# As in Thunderbird's "Sent-1", pine's "sent-mail-jan-2026" and "Sent (2)".
_SUFFIX = re.compile(r"(?:[ -]+(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec))?[ (-]*\d[\d ()-]*$")
_SHIFTED = re.compile(r"&([A-Za-z0-9+,]*)-")


@lru_cache(maxsize=4096)
def role_of(folder: str) -> Role:
    """The role of a folder such as ".INBOX.Junk" or "[Gmail]/Spam.mbox". A subfolder shares its parent's."""
    name = unicodedata.normalize("NFC", from_imap_utf7(folder)).lower()
    return strongest(*(_role_of_level(level.strip()) for level in re.split("[./]", name)))


@lru_cache(maxsize=4096)
def role_of_flags(flags: str) -> Role:
    """What a message's own IMAP flags and keywords, with spaces between them, say about it."""
    words = set(flags.lower().split())
    if "\\deleted" in words:
        return Role.TRASH
    if words & {"junk", "$junk"}:
        return Role.DOUBTFUL
    if "\\draft" in words:
        return Role.DRAFTS
    return Role.KEPT if "\\seen" in words else Role.UNREAD


def strongest(*roles: Role) -> Role:
    return max(roles, key=_PRECEDENCE.index, default=Role.KEPT)


def _role_of_level(name: str) -> Role:
    if known := _ROLES.get(name) or _ROLES.get(_SUFFIX.sub("", name.replace("_", " "))):
        return known
    if _HINT_OF_SPAM.search(name) and not _DENIAL.search(name):
        return Role.DOUBTFUL
    return Role.TRASH if _HINT_OF_TRASH.search(name) else Role.KEPT


def from_imap_utf7(name: str) -> str:
    """RFC 3501, 5.1.3: how Dovecot spells names with accents on disk."""
    return _SHIFTED.sub(
        lambda run: f"+{run[1].replace(',', '/')}-".encode().decode("utf-7", "replace") if run[1] else "&",
        name,
    )
