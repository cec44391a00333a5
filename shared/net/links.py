"""Addresses of feeds, and links to articles."""

import re
import unicodedata
from urllib.parse import urljoin

from urllib3.exceptions import LocationParseError
from urllib3.util import Url, parse_url

from shared.core.errors import InvalidInputError
from shared.core.records import MAX_URL_LENGTH

DEFAULT_PORTS = {"http": 80, "https": 443}

# Accents and the vowel signs of South Asian scripts, which \w leaves out.
_MARKS = "\u0300-\u036f\u0900-\u0eff"
_WEB_LINK = re.compile(
    rf"(?P<scheme>https?)://(?:[^/?#]*@)?(?P<host>[\w.{_MARKS}-]+|\[[\da-f:.]+\])"
    r"(?P<port>:\d+)?"
    r"(?P<path>/[^?#]*)?(?:\?(?P<query>[^#]*))?(?P<fragment>#.*)?",
    re.IGNORECASE,
)
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
# Parameters that advertising and newsletter services add, and that never affect the content.
_TRACKER = re.compile(
    r"(?:(?:utm|mtm|pk|hsa|itm)_[\w-]*|at_(?:medium|campaign|custom\d|format|link_\w+|ptr_name)"
    r"|ns_(?:campaign|mchannel|source|linkname|fee)|srsltid|gad_source|sc_cid|__s|__hs(?:tc|sc|fp)"
    r"|igsh|mibextid|li_fat_id|smid|ito|ml_subscriber(?:_hash)?|ck_subscriber_id|_openstat|gclsrc"
    r"|(?:fb|g|d|ms|tw|tt|y)clid|[gw]braid|mc_[ce]id|_hs(?:enc|mi)|igshid|mkt_tok|xtor|_ga|_gl"
    r"|wt[._]mc(?:_id)?|cmpid|ncid|ocid|vero_id|oly_(?:anon|enc)_id)(?:=|$)"
    r"|(?:ref|src|source|from|cmp)=(?:rss|atom|feed)",
    re.IGNORECASE,
)
_ESCAPED_AMPERSAND = re.compile("&(?:amp;|#0*38;|#x26;)+")
_FEED_SCHEME = re.compile(r"^feed:(?://)?", re.IGNORECASE)
_PLAIN_WORD = re.compile(r"~?[a-z_-]{1,15}|\d{1,4}")
_HAS_SCHEME = re.compile(r"[a-z][a-z\d+-]*:(?!\d)", re.IGNORECASE)


def feed_address(typed: str) -> str:
    """Validates and normalises a feed's address. A missing scheme defaults to https."""
    address = _FEED_SCHEME.sub("", typed.strip())
    # A bare word is probably a typo. A one-word host can still be given with its scheme.
    if not _HAS_SCHEME.match(address) and not address.isalnum():
        address = "https://" + address.removeprefix("//")
    try:
        url = parse_url(address)
    except (LocationParseError, UnicodeError):
        url = None
    if url is None or not _WEB_LINK.fullmatch(url.url):
        raise InvalidInputError(f"{typed[:100]!r} is not an http or https address.")
    if len(url.url) > MAX_URL_LENGTH:
        raise InvalidInputError(f"An address may have {MAX_URL_LENGTH:,} characters.")
    return normalised(url)


def normalised(url: Url) -> str:
    port = None if url.port == DEFAULT_PORTS[str(url.scheme)] else url.port
    return url._replace(port=port, path=url.path or "/", fragment=None).url


def article_link(written: str, base: str) -> str | None:
    """The link made absolute, less password and trackers. None if it is no usable http(s) URL."""
    link = _CONTROLS.sub("", written).strip().replace(" ", "%20")
    if not link:
        return None
    if "&" in link:
        link = _ESCAPED_AMPERSAND.sub("&", link)
    if link.startswith("www."):
        link = f"https://{link}"
    try:
        parts = _WEB_LINK.fullmatch(link) or _WEB_LINK.fullmatch(urljoin(base, link))
    except ValueError:
        return None
    if not parts:
        return None
    link = f"{parts['scheme']}://{parts['host']}".lower()
    if parts["port"] and parts["port"] != f":{DEFAULT_PORTS.get(parts['scheme'].lower())}":
        link += parts["port"]
    link += parts["path"] or ""
    if parts["query"]:
        pairs = parts["query"].split("&")
        if kept := [pair for pair in pairs if pair and not _TRACKER.match(pair)]:
            link += "?" + "&".join(kept)
    if parts["fragment"] and not _TRACKER.match(parts["fragment"], 1):
        link += parts["fragment"]
    return link if len(link) <= MAX_URL_LENGTH else None


def page_key(link: str) -> str:
    """A key that is equal for links to one page that differ in scheme, "www." or a last slash."""
    page, _, fragment = link.partition("://")[2].removeprefix("www.").partition("#")
    path, _, query = page.partition("?")
    return f"{path.rstrip('/')}?{query}#{fragment}"


def host_name(link: str) -> str:
    """The host without "www.". Unlike a feed's full address, it is safe to show to anyone."""
    parts = _WEB_LINK.fullmatch(link)
    return in_unicode(parts["host"].lower()).removeprefix("www.") if parts else ""


def in_unicode(host: str) -> str:
    """One spelling for an international host name, whether it was written in Punycode or not."""
    if "xn--" not in host:
        return unicodedata.normalize("NFC", host)
    import idna  # imported late, as few hosts need it

    try:
        return idna.decode(host, uts46=True)
    except UnicodeError:
        return host


def site_of(address: str) -> str:
    """The host and port."""
    parts = _WEB_LINK.fullmatch(address)
    return host_name(address) + ((parts and parts["port"]) or "")


def is_same_path(link: str, address: str) -> bool:
    """Whether two addresses differ in no more than their scheme, host, query and fragment."""
    parts, other = _WEB_LINK.fullmatch(link), _WEB_LINK.fullmatch(address)
    return bool(parts and other and parts["path"] == other["path"])


def public_folder(address: str, home: str | None = None) -> str:
    """The base for relative links in the feed at `address`, any part of whose path may be secret.

    It keeps only the leading folders that are plain words and that the site's home page is in too.
    """
    url = parse_url(address)
    path, page = url.path or "/", _WEB_LINK.fullmatch(home or "")
    shown = (page["path"] or "") if page and not is_same_path(page[0], address) else ""
    folder = "/"
    for name, in_home in zip(path.split("/")[1:-1], shown.split("/")[1:], strict=False):
        if name != in_home or not _PLAIN_WORD.fullmatch(name):
            break
        folder += f"{name}/"
    return url._replace(auth=None, path=folder, query=None, fragment=None).url
