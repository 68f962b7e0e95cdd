"""Published data sets, as data. To add one, add a `Preset` to `PRESETS`."""

from collections.abc import Sequence
from dataclasses import dataclass

from idseval.read.words import squeeze


@dataclass(frozen=True)
class Preset:
    """How to recognise a data set, and what its columns and labels mean.

    Column names match in any case and punctuation, and one that a file lacks is passed over.
    """

    name: str
    signature: tuple[str, ...]
    """Columns that, all together, only this data set has."""
    truth: str
    category: str | None = None
    """A second label column that names each attack. Benign rows may leave it blank."""
    columns: tuple[str, ...] = ()
    """All column names, for files that are published without a header."""
    protocol_column: int = 0
    """Which of those columns holds `tcp`, `udp` and the like."""
    not_features: tuple[str, ...] = ()
    """Identifiers, times and second labels."""
    relabel: tuple[tuple[str, str], ...] = ()
    """Patterns, and the label that a value which holds one stands for."""
    time: str | None = None
    day_first: bool = False
    note: str | None = None


_KDD = (
    *("duration", "protocol_type", "service", "flag", "src_bytes", "dst_bytes", "land", "wrong_fragment"),
    *("urgent", "hot", "num_failed_logins", "logged_in", "num_compromised", "root_shell", "su_attempted"),
    *("num_root", "num_file_creations", "num_shells", "num_access_files", "num_outbound_cmds"),
    *("is_host_login", "is_guest_login", "count", "srv_count", "serror_rate", "srv_serror_rate"),
    *("rerror_rate", "srv_rerror_rate", "same_srv_rate", "diff_srv_rate", "srv_diff_host_rate"),
    *("dst_host_count", "dst_host_srv_count", "dst_host_same_srv_rate", "dst_host_diff_srv_rate"),
    *("dst_host_same_src_port_rate", "dst_host_srv_diff_host_rate", "dst_host_serror_rate"),
    *("dst_host_srv_serror_rate", "dst_host_rerror_rate", "dst_host_srv_rerror_rate"),
)
_KDD_SIGNATURE = ("protocol_type", "num_failed_logins", "dst_host_srv_rerror_rate")
_UNSW_RAW = (
    *("srcip", "sport", "dstip", "dsport", "proto", "state", "dur", "sbytes", "dbytes", "sttl", "dttl"),
    *("sloss", "dloss", "service", "Sload", "Dload", "Spkts", "Dpkts", "swin", "dwin", "stcpb", "dtcpb"),
    *("smeansz", "dmeansz", "trans_depth", "res_bdy_len", "Sjit", "Djit", "Stime", "Ltime", "Sintpkt"),
    *("Dintpkt", "tcprtt", "synack", "ackdat", "is_sm_ips_ports", "ct_state_ttl", "ct_flw_http_mthd"),
    *("is_ftp_login", "ct_ftp_cmd", "ct_srv_src", "ct_srv_dst", "ct_dst_ltm", "ct_src_ltm"),
    *("ct_src_dport_ltm", "ct_dst_sport_ltm", "ct_dst_src_ltm", "attack_cat", "Label"),
)
_CIC_IDENTIFIERS = (
    *("id", "Flow ID", "Timestamp", "Source IP", "Source Port", "Destination IP"),
    *("Src IP", "Src Port", "Dst IP", "Attempted Category"),
)

PRESETS = (
    Preset(
        "NSL-KDD",
        (*_KDD_SIGNATURE, "difficulty"),
        "label",
        columns=(*_KDD, "label", "difficulty"),
        protocol_column=1,
        not_features=("difficulty",),
    ),
    Preset("NSL-KDD", (*_KDD_SIGNATURE, "class"), "class", not_features=("level", "difficulty_level")),
    Preset(
        "KDD Cup '99",
        _KDD_SIGNATURE,
        "label",
        columns=(*_KDD, "label"),
        protocol_column=1,
        not_features=("level", "difficulty_level"),
    ),
    Preset(
        "UNSW-NB15 (raw)",
        ("srcip", "dsport", "ct_state_ttl", "attack_cat"),
        "Label",
        "attack_cat",
        columns=_UNSW_RAW,
        protocol_column=4,
        not_features=("srcip", "sport", "dstip", "Stime", "Ltime"),
        relabel=((r"^\s*Backdoors\s*$", "Backdoor"),),
        time="Stime",
    ),
    Preset("UNSW-NB15", ("ct_state_ttl", "attack_cat"), "label", "attack_cat", not_features=("id",)),
    Preset(
        "CIC-IDS2017 (improved)",
        ("Flow IAT Mean", "Attempted Category"),
        "Label",
        not_features=_CIC_IDENTIFIERS,
        relabel=((r"Attempted\s*$", "BENIGN"),),
        time="Timestamp",
        note="Flows labelled 'Attempted' carried no attack and count as benign, as the release's authors advise.",
    ),
    Preset(
        "CIC-IDS2017",
        ("Flow IAT Mean", "Total Fwd Packets"),
        "Label",
        not_features=_CIC_IDENTIFIERS,
        time="Timestamp",
        day_first=True,
    ),
    Preset(
        "CSE-CIC-IDS2018",
        ("Flow IAT Mean", "Tot Fwd Pkts"),
        "Label",
        not_features=_CIC_IDENTIFIERS,
        time="Timestamp",
        day_first=True,
    ),
    Preset(
        "CTU-13",
        ("StartTime", "SrcAddr", "TotPkts", "SrcBytes"),
        "Label",
        not_features=("StartTime", "SrcAddr", "Sport", "DstAddr"),
        relabel=((r"\bBotnet", "Botnet"), (r"\bBackground", "Background"), (r"\bNormal", "Normal")),
        time="StartTime",
    ),
    Preset(
        "IoT-23",
        ("id.orig_h", "detailed-label"),
        "label",
        "detailed-label",
        not_features=("ts", "uid", "id.orig_h", "id.orig_p", "id.resp_h", "tunnel_parents"),
        time="ts",
    ),
    Preset(
        "NetFlow v2",
        ("L4_DST_PORT", "L7_PROTO", "IN_BYTES", "Attack"),
        "Label",
        "Attack",
        not_features=("IPV4_SRC_ADDR", "L4_SRC_PORT", "IPV4_DST_ADDR", "DNS_QUERY_ID", "Dataset"),
    ),
)

KDD99_CATEGORIES = {
    "normal": ("normal",),
    "probe": ("ipsweep", "mscan", "nmap", "portsweep", "saint", "satan"),
    "dos": (
        *("apache2", "back", "land", "mailbomb", "neptune", "pod", "processtable", "smurf", "teardrop"),
        "udpstorm",
    ),
    "u2r": ("buffer_overflow", "httptunnel", "loadmodule", "perl", "ps", "rootkit", "sqlattack", "xterm"),
    "r2l": (
        *("ftp_write", "guess_passwd", "imap", "multihop", "named", "phf", "sendmail", "snmpgetattack"),
        *("snmpguess", "spy", "warezclient", "warezmaster", "worm", "xlock", "xsnoop"),
    ),
}
KDD99_COSTS = ((0, 1, 2, 2, 2), (1, 0, 2, 2, 2), (2, 1, 0, 2, 2), (3, 2, 2, 0, 2), (4, 2, 2, 2, 0))
"""The contest's prices. Rows are actual, and both axes follow `KDD99_CATEGORIES`."""


def recognise(columns: Sequence[str]) -> Preset | None:
    names = set(map(squeeze, columns))
    return next((preset for preset in PRESETS if names.issuperset(map(squeeze, preset.signature))), None)


def headerless_columns(sample: Sequence[Sequence[str]]) -> list[str] | None:
    """The column names of a data set that is published without them, if these rows are from one."""
    for preset in PRESETS:
        if sample and len(preset.columns) == len(sample[0]):
            protocols = {row[preset.protocol_column].strip().lower() for row in sample}
            if protocols & {"tcp", "udp", "icmp", "arp"}:
                return list(preset.columns)
    return None
