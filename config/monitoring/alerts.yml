# Prometheus alert rules. They expect the scrape job to be named "bayesmilter", one job a site.
groups:
  - name: bayesmilter
    rules:
      - alert: BayesmilterDown
        expr: up{job="bayesmilter"} == 0 or bayesmilter_workers == 0 or absent(up{job="bayesmilter"})
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "bayesmilter is down, so mail passes unfiltered: {{ or $labels.instance \"no target\" }}"
          description: Run `systemctl status bayesmilter`.

      - alert: BayesmilterErrors
        expr: sum without (kind) (increase(bayesmilter_errors_total[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "bayesmilter had errors: {{ $labels.instance }}"
          description: Each has a line in `journalctl -u bayesmilter`.

      - alert: BayesmilterRestarting
        expr: sum without (cause) (increase(bayesmilter_restarts_total{cause!="limit"}[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "A process of bayesmilter died or hung: {{ $labels.instance }}"
          description: It was replaced, and the mail that it had passed unfiltered. See the log.

      - alert: BayesmilterReloadFailed
        expr: bayesmilter_reload_failing == 1
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "bayesmilter cannot load its {{ $labels.file }}: {{ $labels.instance }}"
          description: The last good one, or the starter model, is in use. Run `bayesmilter check`.

      - alert: BayesmilterOnStarterModel
        expr: bayesmilter_model_starter == 1
        for: 1d
        labels: {severity: warning}
        annotations:
          summary: "bayesmilter is still on the starter model: {{ $labels.instance }}"
          description: Words alone make nothing spam until you train it. `bayesmilter status` says what it needs.

      # The age is 0 where no correction has ever arrived, and then the time since the start counts.
      - alert: BayesmilterNoFeedback
        expr: min by (job) (bayesmilter_feedback_age_seconds > 0) > 7 * 86400
          or (max by (job) (bayesmilter_uptime_seconds) > 7 * 86400
              and max by (job) (bayesmilter_feedback_age_seconds) == 0)
        labels: {severity: warning}
        annotations:
          summary: Nobody has corrected bayesmilter for a week
          description: Move a message to Junk, and see whether `bayesmilter lessons` lists it.

      - alert: BayesmilterNotLearning
        expr: bayesmilter_model_refused == 1 or bayesmilter_store_up == 0
          or sum without (fault) (bayesmilter_training_set_fault) > 0
          or sum without (result) (increase(bayesmilter_builds_total{result="failed"}[15m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "bayesmilter cannot make a new model: {{ $labels.instance }}"
          description: The training set is missing, damaged or out of reach, or a build failed or was refused.
            Run `bayesmilter check`.

      - alert: BayesmilterBlocklistFailing
        expr: bayesmilter_blocklists_failing > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "A blocklist is dead or refuses this resolver: {{ $labels.instance }}"
          description: It counts for nothing meanwhile. `bayesmilter check` names it.

      # Spammers' own name servers often fail, so only a majority points at the resolver.
      - alert: BayesmilterDnsFailing
        expr: sum without (outcome) (increase(bayesmilter_dns_questions_total{outcome=~"failure|timeout"}[15m]))
          > clamp_min(0.5 * sum without (outcome) (increase(bayesmilter_dns_questions_total[15m])), 20)
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Most of bayesmilter's DNS questions fail: {{ $labels.instance }}"
          description: Mail is judged without DNS evidence. Check the resolver.

      # Against the same hours yesterday and a week ago, since nights and weekends have more spam.
      - alert: BayesmilterSpamShareJumped
        expr: job:bayesmilter_spam_share:1h - 0.25 > job:bayesmilter_spam_share:1h offset 1d
          unless job:bayesmilter_spam_share:1h - 0.25 <= job:bayesmilter_spam_share:1h offset 1w
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The share of mail that bayesmilter calls spam has jumped by over 25 points
          description: It is an outbreak, or a bad lesson. See `bayesmilter lessons` and the log.

      - alert: BayesmilterModelsDiffer
        expr: count by (job) (count by (job, model) (bayesmilter_model_info)) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: bayesmilter's hosts use different models
          description: Compare `bayesmilter status` on each.

      # Absent in an hour with under 50 judged messages, where a share says little.
      - record: job:bayesmilter_spam_share:1h
        expr: sum by (job) (increase(bayesmilter_messages_total{verdict="spam"}[1h]))
          / (sum by (job) (increase(bayesmilter_messages_total{verdict=~"ham|unsure|spam"}[1h])) >= 50)
