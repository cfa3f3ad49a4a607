"""A made-up site after one of the advice's changes, made as its instruction says."""

import re
from typing import Any, Iterable

from rig import Answer, Site, WebRequest


class ChangedSite:
    def __init__(self, site: Site, server: str, change: Any) -> None:
        self.site, self.kind, self.lines = site, change["change"], change["lines"]
        name, _, status = (change["family"] or "*").partition(" (")
        self.status = int(status.rstrip(")") or 200)
        host, slash, path = re.sub(r"^\w+://", "", name).partition("/")
        self.host = host if slash and host != "*" else ""
        self.url = re.escape(slash + path).replace(r"\*", ".*") + r"(\?.*)?" if slash else ".*"
        self.is_at_origin = not self.lines or ": " in self.lines[0]
        self.LOCATIONS, self.VCL = getattr(site, "LOCATIONS", ""), getattr(site, "VCL", "")
        if server == "varnish" and not self.is_at_origin:
            self.VCL = f"sub vcl_recv {{ {' '.join(self.lines)} }}\n{self.VCL}"
        if self.kind == "no_bypass":
            self.LOCATIONS += (f'location ~ "^{self.url}$" {{ proxy_pass http://origin; '
                               f"proxy_cache cache; {' '.join(self.lines)} }}")
        self.is_in_http_block = server == "nginx" and self.kind in ("drop_query", "no_vary")

    def settings(self, settings: list[str]) -> list[str]:
        """The lines take the place of those with the same directive."""
        if not self.is_in_http_block:
            return settings
        replaced = {line.split()[0] for line in self.lines}
        return [line for line in settings if line.split()[0] not in replaced] + list(self.lines)

    def requests(self, seconds: int) -> Iterable[WebRequest]:
        return self.site.requests(seconds)

    def answer(self, host: str, url: str, accept_encoding: str) -> Answer:
        status, size, lines = self.site.answer(host, url, accept_encoding)
        if not (self.is_at_origin and self.host in ("", host) and re.fullmatch(self.url, url)
                and status == self.status):
            return status, size, lines
        if self.kind in ("store", "no_cookie"):
            lines = [line for line in lines if not line.startswith("Set-Cookie:")]
        for header in self.lines:
            name = header.split()[0]
            own = [line.removeprefix(name) for line in lines
                   if line.startswith(name) and self.kind == "family_ttl"]
            lines = [line for line in lines if not line.startswith(name)]
            lines.append(",".join([header, *own]))
        return status, size, lines
