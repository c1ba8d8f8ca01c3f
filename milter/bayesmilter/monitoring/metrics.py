"""The service's metrics, but for those of the network checks. A test holds docs/metrics.md to them."""

from bayesmilter.monitoring.shared_metrics import Age, Counter, Gauge, Highest, Histogram, Text
from bayesmilter.policy import ACTIONS, VERDICTS

MESSAGES = Counter("messages_total", "Messages, by verdict.", "verdict", VERDICTS)
ACTIONS_TAKEN = Counter("actions_total", "Messages, by what was done with them.", "action", ACTIONS)
PROBABILITY = Histogram(
    "probability",
    "Judged messages, by their probability of being spam.",
    (0.001, 0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99, 0.999, 0.9999),
)
LATENCY = Histogram(
    "latency_seconds",
    "Time from a message's end to the answer, with any wait for DNS.",
    (0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10),
)
LIVE_PRIOR = Highest("live_prior", "With prior.live, the workers' highest estimate of the spam share.")
FORGED_HEADERS = Counter("forged_headers_total", "Incoming copies of bayesmilter's headers.")
LIMITS = Counter(
    "limits_total",
    "Times that reading a message or asking DNS stopped at a limit.",
    "limit",
    (
        "bytes",
        "headers",
        "recipients",
        "parts",
        "nesting",
        "text",
        "tags",
        "links",
        "dns_questions",
        "style",
        "documents",
        "cpu",
        "memory",
        "crash",
        "time",
    ),
)
ERRORS = Counter(
    "errors_total",
    "Faults of bayesmilter or of the machine. Each has a log line.",
    "kind",
    ("scoring", "deadline", "reply", "descriptors", "journal", "keeper", "internal"),
)

DNS_QUESTIONS = Counter(
    "dns_questions_total",
    "DNS questions, by outcome.",
    "outcome",
    ("answer", "no_name", "no_data", "failure", "timeout"),
)
DNS_WAITS = Counter("dns_waits_total", "Messages that ended before their DNS answers came, and waited.")

BLOCKLISTS_FAILING = Gauge("blocklists_failing", "Blocklists that fail their test, and so count for nothing.")
MODEL_INFO = Text("model_info", "The id of the model in use.", "model")
MODEL_STARTER = Gauge("model_starter", "1 while the starter model is in use.")
MODEL_MAY_BLOCK = Gauge("model_may_block", "1 once the model has enough samples to hold or reject.")
MODEL_SAMPLES = Gauge("model_samples", "The site's samples behind the model.", "class", ("ham", "spam"))
MODEL_AGE = Age("model_age_seconds", "Time since the site's model was written, or 0 without one.")
MODEL_RELOADS = Counter("model_reloads_total", "Changes of the model file.", "result", ("ok", "failed"))
CONFIG_RELOADS = Counter("config_reloads_total", "Reloads of the config.", "result", ("ok", "failed"))
RELOAD_FAILING = Gauge("reload_failing", "1 while the latest load has failed.", "file", ("config", "model"))
MODEL_REFUSED = Gauge("model_refused", "1 while the newest build is refused for calling known ham spam.")
STORE_UP = Gauge("store_up", "1 while the database can be reached.")

TRAINING_SET_FAULT = Gauge(
    "training_set_fault", "1 while the training set has this fault.", "fault", ("missing", "damaged")
)
LESSONS = Counter(
    "lessons_total",
    "Feedback from mail clients, and self-training, by what came of it.",
    "outcome",
    ("ham", "spam", "ignored", "excluded", "over_limit", "invalid", "self_training"),
)
LESSON_AGE = Age("feedback_age_seconds", "Time since a person last corrected the filter, or 0 if nobody has.")
SPOOL_WAITING = Gauge("spool_lessons", "Lessons that wait in the spool.")
JOURNAL_DROPPED = Counter(
    "journal_dropped_total", "Messages left out of a locked, full or unreachable journal."
)
BUILDS = Counter("builds_total", "Models that the service built.", "result", ("quick", "exact", "failed"))

UPTIME = Age("uptime_seconds", "Time since the service started.")
WORKERS = Gauge("workers", "Scoring processes that are running.")
CONNECTIONS = Gauge("connections", "Open connections from the mail server.")
RESTARTS = Counter(
    "restarts_total", "Child processes that were replaced.", "cause", ("died", "hung", "limit")
)
LOG_LINES_DROPPED = Counter("log_lines_dropped_total", "Log lines lost to a stalled reader or a full disk.")
