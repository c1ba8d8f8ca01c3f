# Runs when a mail client moves or copies a message out of Junk, or appends one to any folder.
require ["vnd.dovecot.pipe", "copy", "imapsieve", "environment", "variables", "ihave"];

if environment :matches "imap.mailbox" "*" {
    set "folder" "${1}";
}

# Throwing mail away teaches nothing. Clients have many names for those folders and do not always mark them.
# If your users have another, add it, and run sievec on this file again.
if anyof (
    environment :contains "imap.mailbox" [
        "trash", "deleted", "junk", "spam", "papierkorb", "gelöscht", "corbeille", "supprimé", "papelera",
        "eliminad", "eliminat", "cestino", "lixeira", "lixo", "excluíd", "prullen", "verwijderd", "papperskorg",
        "papirkurv", "borttag", "slettet", "roskakori", "poistetut", "usunięte", "odstraněn", "törölt", "çöp",
        "Çöp", "silinmi", "орзина", "далённые", "даленные", "ошик", "ゴミ箱", "削除済み", "已删除", "垃圾", "휴지통",
        "wastebasket", "expunged", "Κάδος", "κάδος", "废件箱", "刪除", "ごみ箱", "지운 편지함"
    ],
    environment :matches "imap.mailbox" ["bin", "*.bin", "*/bin", "*recycle*", "kosz", "*.kosz", "*/kosz", "koš", "kuka"]
) {
    stop;
}
if ihave "special-use" {
    if anyof (specialuse_exists "${folder}" "\\Trash", specialuse_exists "${folder}" "\\Junk") {
        stop;
    }
}

# An APPEND does not say where the message was. If its verdict was spam, it was in Junk. Any other
# counts only if this user has taught it as spam, which the service looks up.
if anyof (not environment :is "imap.cause" "APPEND", header :is "X-Spam-Verdict" "spam") {
    pipe :copy "bayesmilter-teach" ["ham"];
} elsif exists "X-Spam-Verdict" {
    pipe :copy "bayesmilter-teach" ["back"];
}
