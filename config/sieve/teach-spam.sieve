# Runs when a mail client moves, copies or appends a message to Junk.
require ["vnd.dovecot.pipe", "copy"];

pipe :copy "bayesmilter-teach" ["spam"];
