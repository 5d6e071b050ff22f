"""One spelling for each page and each domain, so that a log, a taxonomy and a table of domains agree."""

import pandas as pd


def plain_urls(urls: pd.Series) -> pd.Series:
    """Lower case, http for https and no trailing slash, as in the search paper's taxonomy."""
    return urls.str.strip().str.lower().str.replace(r"^https://", "http://", regex=True).str.rstrip("/")


def without_host_prefix(addresses: pd.Series) -> pd.Series:
    """Drops the scheme and a leading www."""
    return plain_urls(addresses).str.replace(r"^(?:[a-z]+://)?(?:www\.)?", "", regex=True)


def listed_domains(urls: pd.Series, domains: pd.Index) -> pd.Series:
    """The most specific of `domains` that each URL belongs to, or NaN.

    edition.news.example belongs to news.example. An entry may also name a section, as news.example/opinion does.
    """
    bare = without_host_prefix(urls)
    host = bare.str.replace(r"[/?#:].*", "", regex=True)
    section = bare.str.extract(r"^([^/]+/[^/?#]+)", expand=False)
    found = section.where(section.isin(domains))
    while len(host):
        found = found.fillna(host[host.isin(domains)])
        host = host[found[host.index].isna() & host.str.contains(".", regex=False)]
        host = host.str.replace(r"^[^.]*\.", "", regex=True)
    return found
