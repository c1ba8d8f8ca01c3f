"""Keeps the blocklists' test entries fresh in the cache, and reports a list that fails its test."""

from bayesmilter.config.settings import Config
from bayesmilter.monitoring import log, metrics
from bayesmilter.network.blocklists import AddressLookup, probe_names, problem_of
from bayesmilter.network.lookups import LookupCache


class BlocklistHealth:
    def __init__(self) -> None:
        self._problems: dict[str, str] = {}

    def look(self, config: Config, cache: LookupCache) -> None:
        problems = {}
        for blocklist in config.blocklists if config.dns.enabled else ():
            problems[blocklist.name] = earlier = self._problems.get(blocklist.name, "")
            present, absent = (cache.get(AddressLookup, name, False) for name in probe_names(blocklist))
            if present and absent and present.usable.is_set and absent.usable.is_set:
                problems[blocklist.name] = problem = problem_of(blocklist, present.answer, absent.answer)
                if problem and not earlier:
                    log.warning(f"the blocklist {blocklist.name} counts for nothing: {problem}")
                elif earlier and not problem:
                    log.info(f"the blocklist {blocklist.name} works again")
        self._problems = problems
        metrics.BLOCKLISTS_FAILING.set(sum(map(bool, problems.values())))
