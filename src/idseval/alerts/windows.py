"""Attack windows: hosts or networks, perhaps ports, and a span of time."""

import ipaddress
import re
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from idseval.alerts import network
from idseval.alerts.flows import NAMES, find_column, time_spans, utc_times
from idseval.errors import InputError, quote
from idseval.labels.spelling import is_benign_word, is_unlabelled_word, named_key
from idseval.read import words
from idseval.read.chunk import Chunk
from idseval.read.clock import Zone, afternoon_shift
from idseval.read.table import Request, Table

_ATTACKER = "attacker attackers attacker_ip attacker_net"
_VICTIM = "victim victims victim_ip victim_net target_ip"
_NAMES = {
    "attackers": f"{_ATTACKER} {NAMES['src']} src_net",
    "victims": f"{_VICTIM} target {NAMES['dst']} dst_net host hosts",
    "attacker_ports": f"attacker_port attacker_ports src_ports {NAMES['sport']}",
    "victim_ports": f"victim_port victim_ports port ports dst_ports {NAMES['dport']}",
    "proto": NAMES["proto"],
    "name": "attack_id id name attack",
    "label": "category attack_cat label type",
    **{part: NAMES[part] for part in ("start", "end", "duration")},
}
FLOW_HEADINGS = ("src_ip", "dst_ip", "attacker", "victim", "SrcAddr")
"""Names that help to find the header of a list of flows or windows."""
_ANY = ("", "*", "any", "-")
_IPV4_IN_IPV6 = 0xFFFF << 32

Ranges = tuple[tuple[int, int], ...]
"""Spans of addresses or ports, both ends included. None at all stands for any."""


@dataclass(frozen=True)
class Window:
    """Windows with one name are one attack. `afternoon` is what a 12-hour reading would add to its times."""

    name: str
    label: str
    attackers: Ranges
    victims: Ranges
    attacker_ports: Ranges
    victim_ports: Ranges
    proto: int | None
    start: int
    end: int
    afternoon: int


def holds_windows(table: Table) -> bool:
    """Whether a table lists attacks, rather than flows with their labels."""
    if table.preset:
        return False
    if find_column(table, f"{_ATTACKER} {_VICTIM}"):
        return True
    is_flows = table.among(words.TRUTH) or find_column(table, NAMES["sport"])
    return not is_flows and all(find_column(table, _NAMES[part]) for part in ("attackers", "start"))


def address_number(text: str) -> int:
    address = ipaddress.ip_address(text)
    return int(address) + (_IPV4_IN_IPV6 if address.version == 4 else 0)


def _hosts(item: str) -> tuple[int, int]:
    first, dash, last = item.partition("-")
    if not dash:
        hosts = ipaddress.ip_network(item, strict=False)
        first, last = str(hosts.network_address), str(hosts.broadcast_address)
    return address_number(first), address_number(last)


def _ports(item: str) -> tuple[int, int]:
    first, _, last = item.removesuffix(".0").replace(":", "-").partition("-")
    return int(first), int(last or first)


def _ranges(chunk: Chunk, row: int, column: str | None, *, of_hosts: bool) -> Ranges:
    cell: Any = None if column is None else chunk.frame[column][row]
    if column is None or (text := "" if cell is None else str(cell).strip(" []")).lower() in _ANY:
        return ()
    try:
        ranges = tuple(map(_hosts if of_hosts else _ports, re.findall(r"[^\s,;|]+", re.sub(r"\s*-\s*", "-", text))))
    except ValueError:
        ranges = ()
    if not ranges or any(low > high for low, high in ranges):
        example = "hosts, such as 192.0.2.1 or 192.0.2.0/24" if of_hosts else "ports, such as 80 or 8000-8100"
        raise InputError(f"{chunk.place(row, column)}: {quote(text)} is not a list of {example}. A blank means any.")
    return ranges


def read_windows(table: Table, zone: Zone | None) -> list[Window]:
    columns = {part: column for part, names in _NAMES.items() if (column := find_column(table, names))}
    if not all(columns.keys() & parts for parts in ({"attackers", "victims"}, {"start"}, {"end", "duration"})):
        raise InputError(f"{table.name} must list attack windows, in the columns attacker or victim, start and end.")
    by_chunk = table.map_chunks(
        Request(dict.fromkeys(columns.values(), "text")), lambda chunk: _windows(chunk, columns, zone)
    )
    if not (windows := [window for some in by_chunk for window in some]):
        raise InputError(f"{table.name} has no rows.")
    windows = [replace(window, name=window.name or f"window {number}") for number, window in enumerate(windows, 1)]
    for window in windows:
        if is_benign_word(key := named_key(window.label)) or is_unlabelled_word(key) or key == 0:
            raise InputError(
                f"{table.name} labels {quote(window.name)} {quote(window.label)}. List only attacks there."
            )
    return windows


def _windows(chunk: Chunk, columns: dict[str, str], zone: Zone | None) -> list[Window]:
    if chunk.frame.is_empty():
        return []
    if "end" in columns:
        is_sound = utc_times(chunk, columns["end"], zone) >= utc_times(chunk, columns["start"], zone)
        if len(rows := (~is_sound.fill_null(False)).arg_true()):
            raise InputError(f"{chunk.place(rows[0], columns['end'])}: a window needs a start, and an end after it.")
    start, end = time_spans(chunk, columns, zone)
    afternoon = afternoon_shift(chunk.times(columns["start"]))
    blank = pl.repeat("", len(start), eager=True)
    names, labels, protocols = (
        chunk.frame[columns[part]].cast(pl.String).fill_null("").str.strip_chars() if part in columns else blank
        for part in ("name", "label", "proto")
    )
    protocols = network.protocols(protocols.str.replace("(?i)^any$", ""))
    return [
        Window(
            names[row],
            labels[row] or "attack",
            _ranges(chunk, row, columns.get("attackers"), of_hosts=True),
            _ranges(chunk, row, columns.get("victims"), of_hosts=True),
            _ranges(chunk, row, columns.get("attacker_ports"), of_hosts=False),
            _ranges(chunk, row, columns.get("victim_ports"), of_hosts=False),
            protocols[row],
            int(start[row]),
            int(end[row]),
            afternoon[row],
        )
        for row in range(len(start))
    ]
