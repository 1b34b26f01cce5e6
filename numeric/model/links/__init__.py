"""Links, described by their values."""

from numeric.errors import InputError
from numeric.model.links.cloglog import CLOGLOG
from numeric.model.links.link import Link
from numeric.model.links.log import LOG
from numeric.model.links.logit import LOGIT
from numeric.model.links.probit import PROBIT

__all__ = ["CLOGLOG", "LINKS", "LOG", "LOGIT", "PROBIT", "Link", "resolve_link"]

LINKS = {link.name: link for link in (LOGIT, PROBIT, CLOGLOG, LOG)}


def resolve_link(link: str | Link) -> Link:
    """Return the link that a name stands for; a Link is returned as it is."""
    if isinstance(link, Link):
        return link
    if isinstance(link, str) and (known := LINKS.get(link.strip().lower())):
        return known
    raise InputError(f"Unknown link {link!r:.60}. Choose from {', '.join(LINKS)}, or pass a numeric.Link.")
