"""What a receiving service found out about a mail's sender."""

import re
from dataclasses import dataclass

PLAIN_COMMENT = re.compile(r'\([^()"\\]*\)')
PLAIN_QUOTED = re.compile(r'"([\w.+/=@-]*)"')


@dataclass(frozen=True)
class Results:
    # The mail is from the domain in From, though perhaps by way of someone who sent it on.
    vouched_for: bool = False
    # The envelope's domain, if the server that handed the mail over may send for it.
    spf_domain: str = ""


def domain_of(address: str) -> str:
    return address.rpartition("@")[2].lower()


def passed_for(header: str, method: str, field: str, passes: tuple[str, ...] = ("pass",)) -> str:
    """The domain for which an Authentication-Results header reports a pass. The caller must know who wrote it.

    Even a true header repeats what the sender chose, such as the envelope's address. So one that could be read in two
    ways reports nothing.
    """
    plain = PLAIN_QUOTED.sub(r"\1", PLAIN_COMMENT.sub(" ", header := header.lower()))
    results = [words for part in plain.split(";") if (words := part.split()) and words[0].startswith(f"{method}=")]
    if re.search(r'[()"\\]', plain) or len(results) != 1 or header.count(f"{field}=") != 1:
        return ""
    verdict, *details = results[0]
    # The field closes its result, and nothing of the address may have spilt into the next.
    if verdict.partition("=")[2] not in passes or not details or not details[-1].startswith(f"{field}="):
        return ""
    return domain_of(details[-1].partition("=")[2])
