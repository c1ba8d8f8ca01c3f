# Runs at delivery, before the user's own rules, so that spam is neither forwarded nor answered.
require ["fileinto", "mailbox"];

if header :is "X-Spam-Verdict" "spam" {
    fileinto :create "Junk";
    stop;
}
