"""The template's parameters for a site's own host name."""

import re

import idna

from shared.core.errors import InvalidInputError
from shared.storage.backends.aws.client import make_client, storage_errors

_AROUND_THE_HOST = re.compile(r"^https?://|\.?/?$", re.IGNORECASE)


def domain_parameters(domain: str | None, certificate: str | None) -> dict[str, str | None]:
    """None keeps the stack's domain, and an empty one removes it."""
    if domain is None:
        return {"Domain": None, "HostedZoneId": None, "CertificateArn": certificate}
    host = _host_name(domain) if domain else ""
    zone = _hosted_zone(host) if host else ""
    return {"Domain": host, "HostedZoneId": zone, "CertificateArn": certificate or ""}


def _host_name(domain: str) -> str:
    try:
        host = idna.encode(_AROUND_THE_HOST.sub("", domain.strip()), uts46=True).decode()
    except idna.IDNAError:
        host = ""
    if "." not in host:
        raise InvalidInputError(f"{domain!r} is not a host name, such as news.example.org.")
    return host


def _hosted_zone(host: str) -> str:
    """The id of the nearest public Route 53 zone above the host. Empty if the account has none."""
    with storage_errors("Route 53"):
        pages = make_client("route53", config=None).get_paginator("list_hosted_zones").paginate()
        zones = {
            zone["Name"]: zone["Id"].rpartition("/")[2]
            for page in pages
            for zone in page["HostedZones"]
            if f".{host}.".endswith(f".{zone['Name']}") and not zone["Config"]["PrivateZone"]
        }
    return zones[max(zones, key=len)] if zones else ""
