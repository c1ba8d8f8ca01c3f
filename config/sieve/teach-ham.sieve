# Runs when a mail client moves or copies a message out of Junk, or appends one to any folder.
require ["vnd.dovecot.pipe", "copy", "imapsieve", "environment"];

# Only these folders teach ham, because Trash has many names. Add yours, as in ["INBOX", "Archive"],
# and run sievec on this file again.
if not environment :is "imap.mailbox" ["INBOX"] {
    stop;
}

# An APPEND does not say where the message was. If we called it spam, it was in Junk. Any other
# counts only if this user has taught it as spam, which the service looks up.
if anyof (not environment :is "imap.cause" "APPEND", header :is "X-Spam-Verdict" "spam") {
    pipe :copy "bayesmilter-teach" ["ham"];
} elsif exists "X-Spam-Verdict" {
    pipe :copy "bayesmilter-teach" ["back"];
}
