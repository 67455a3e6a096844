"""`load` and `save`, which choose a format by the file's suffix."""

import os
from contextlib import suppress
from pathlib import Path
from types import ModuleType

import networkx as nx

from beliefnet._arguments import check_choice, check_integer
from beliefnet._files import FilePath, read_whole, write_whole
from beliefnet._progress import long_call
from beliefnet.errors import (
    ArgumentError,
    FormatError,
    InvalidNetworkError,
    TooLargeError,
    warn,
    warns_once,
)
from beliefnet.formats import bif, dagitty, dsc, hugin, netica, uai, xdsl, xmlbif
from beliefnet.formats.dagitty.syntax import has_head
from beliefnet.formats.export.dynamic import obstacle_to, slices_in
from beliefnet.formats.hugin_clones import clone_obstacle
from beliefnet.formats.native import document
from beliefnet.formats.xdsl_plate import plate_obstacle
from beliefnet.formats.xml_tree import declared_encoding
from beliefnet.graph.dag import check_directed
from beliefnet.graph.slices import Slices
from beliefnet.network.cpt import MAX_TABLE_SIZE
from beliefnet.network.markov import is_markov

#: The default limit on what a .gz file unpacks to (128 MB).
MAX_UNPACKED_BYTES = 2**27

# Each module has read(text, max_size), and write(net) or, if it has aliases, write(net, portable).
# DSC's has only the first.
_FORMATS = {
    "json": document,
    "bif": bif,
    "xml": xmlbif,
    "net": hugin,
    "xdsl": xdsl,
    "dne": netica,
    "dsc": dsc,
    "uai": uai,
    "dagitty": dagitty,
}
_OTHER_SUFFIXES = {
    "xmlbif": "xml",
    "bifxml": "xml",
    "xbif": "xml",
    "hugin": "net",
    "oobn": "net",
    "dnet": "dne",
    "dag": "dagitty",
}
_OBSTACLES = {xdsl: plate_obstacle, hugin: clone_obstacle}


@warns_once
@long_call
def load(
    path: FilePath,
    *,
    format: str | None = None,
    encoding: str | None = None,
    max_size: int = MAX_TABLE_SIZE,
    max_bytes: int = MAX_UNPACKED_BYTES,
    gates: bool = False,
    progress: bool = True,
) -> nx.DiGraph:
    """Read a network or an influence diagram from a file.

    It may be .json, .bif, .xml (XMLBIF), .net or .oobn (Hugin), .xdsl (GeNIe), .dne or .dnet
    (Netica), .dsc or .uai. Nodes get the "title" and "comment" that it has for them, and the graph
    their "positions".

    A .dagitty or .dag file, or a .txt one that starts with ``dag {``, gives a graph without tables.
    A .uai or .json file may hold a Markov network.

    Each may also end in .gz. `format` is one of those suffixes, without its dot, for a file that is
    named otherwise. `encoding` defaults to the one that an XML file declares, or else to UTF-8.
    What cannot be read exactly is a `FormatError` that gives the line or the node. A table of more
    than `max_size` entries, or a .gz that unpacks to more than `max_bytes`, is a `TooLargeError`.

    GeNIe's noisy-max nodes become tables where those fit `max_size`, and otherwise a `NoisyOr` or
    a `NoisyMax`. With `gates` they all stay gates, as those of a JSON file always do.

    >>> import tempfile, beliefnet as bn
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     bn.save(bn.datasets.load_asia(), f"{folder}/asia.net")
    ...     net = bn.load(f"{folder}/asia.net")
    >>> net.nodes["lung"]["cpt"].probability("yes", given={"smoke": "yes"})
    0.1
    """
    module = format_module(path, "dagitty" if format is None and _is_dag_text(path) else format)
    max_size = check_integer("max_size", max_size, 1)
    max_bytes = check_integer("max_bytes", max_bytes, 1)
    check_choice("gates", gates, (False, True))
    options = {"gates": gates} if module is xdsl else {}
    try:
        content = read_whole(path, FormatError, max_bytes)
        return module.read(decoded(content, encoding, module), max_size, **options)
    except (FormatError, InvalidNetworkError) as error:
        raise error._within(os.fspath(path), FormatError) from None
    except TooLargeError as error:
        raise error._within(os.fspath(path)) from None


@warns_once
@long_call
def save(
    net: nx.DiGraph,
    path: FilePath,
    *,
    format: str | None = None,
    numbered: bool = False,
    portable: bool | None = None,
    progress: bool = True,
) -> None:
    """Write a network in a format that `load` reads, but not DSC. A failure spares the old file.

    JSON keeps everything: the types of labels, counts, attributes, and graphs with no tables. The
    other formats keep the labels as text and the exact probabilities. UAI has no labels:
    `numbered=True` writes their positions instead. A `LinearGaussian` needs JSON or Hugin's .net,
    and a `GaussianProcess` JSON. A `Distribution` holds code, and is refused. A noisy gate stays
    one in JSON and XDSL, and is written out as a table in the others.
    Decisions and utilities need JSON, .net, .xdsl, .xml or .dne.

    dagitty's format holds no tables: only the arcs, and the roles and positions of the nodes.

    A dynamic network stays one in JSON, and in XDSL and Hugin's format where they can hold it.
    Otherwise its slices are written as an ordinary network.

    A label that the format forbids is written as a plain identifier, which `load` turns back. One
    that is allowed, but that bnlearn, pgmpy or pyAgrum cannot read, warns. `portable=True` replaces
    those as well. `portable=False` writes each label as it is, or raises a `FormatError`.

    >>> import tempfile, beliefnet as bn
    >>> die = bn.from_cpts([bn.CPT("die", [1, 2, 3, 4], [0.25] * 4)])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     for name in ["die.json", "die.bif.gz"]:
    ...         bn.save(die, f"{folder}/{name}")
    ...         print(bn.load(f"{folder}/{name}").nodes["die"]["cpt"].states)
    (1, 2, 3, 4)
    ('1', '2', '3', '4')
    """
    module = format_to_write(path, format)
    check_choice("numbered", numbered, (False, True))
    check_choice("portable", portable, (None, False, True))
    if numbered and module is not uai:
        raise ArgumentError("numbered=True is for UAI files, since the other formats have labels")
    if is_markov(net):
        if module not in (document, uai):
            raise FormatError("this format cannot hold a Markov network; save as .json or .uai")
    elif type(net) is not nx.Graph or module is not document:
        check_directed(net)
    if module in (document, uai):
        text = module.write(uai.numbered(net) if numbered else net)
    else:
        text = module.write(net, portable)
    if module in _OBSTACLES and (slices := slices_in(net)) and not slices.is_unrolled:
        warn_if_flattened(slices, module)
    # Only JSON lets a lone surrogate get this far, and there its escape means the same.
    write_whole(path, text.encode(errors="backslashreplace"))


def warn_if_flattened(slices: Slices, module: ModuleType) -> None:
    """After a dynamic network has been written in a format."""
    if module is not document and (
        reason := obstacle_to(slices, _OBSTACLES.get(module, _no_slices))
    ):
        warn(
            f"this file holds the slices as an ordinary network, since {reason}; a .json file "
            "keeps it dynamic"
        )


def _no_slices(slices: Slices) -> str:
    return "its format knows nothing of time"


def format_to_write(path: FilePath, name: str | None) -> ModuleType:
    module = format_module(path, name)
    if module is dsc:
        raise FormatError(
            f"{os.fspath(path)}: DSC files are only read; save as .bif or .net, which the same "
            "tools take"
        )
    return module


def format_module(path: FilePath, name: str | None) -> ModuleType:
    """The module that reads and writes the format so named, or else the one of this suffix."""
    if not isinstance(path, str | os.PathLike):
        raise ArgumentError(f"path must be a string or a Path; got {type(path).__name__}")
    if name is not None:
        check_choice("format", name, _FORMATS)
        return _FORMATS[name]
    suffix = Path(Path(path).name.lower().removesuffix(".gz")).suffix[1:]
    if suffix == "neta":
        raise FormatError(
            f"{os.fspath(path)}: .neta is Netica's binary format, which may be encrypted and is "
            "not published; use its text format, .dne, which Netica also saves and opens"
        )
    if (name := _OTHER_SUFFIXES.get(suffix, suffix)) not in _FORMATS:
        raise FormatError(
            f"{os.fspath(path)}: the suffix names no model format; use one of "
            f".{', .'.join(_FORMATS)}, with or without .gz",
            remedy="or give the format option",
            options={"format": "the format option"},
        )
    return _FORMATS[name]


def _is_dag_text(path: FilePath) -> bool:
    """dagitty has no suffix of its own, and its models mostly go about as .txt."""
    if not isinstance(path, str | os.PathLike) or Path(path).suffix.lower() != ".txt":
        return False
    with suppress(OSError), Path(path).open(encoding="utf-8-sig", errors="replace") as stream:
        return has_head(stream.read(2**16))
    return False


def decoded(content: bytes, encoding: str | None, module: ModuleType = uai) -> str:
    """A stray byte is kept as a surrogate, which is an error only if it ends up in a label."""
    declared = declared_encoding(content) if module in (xmlbif, xdsl) else None
    chosen = encoding or declared or "utf-8"
    option = "load's encoding option"
    remedy, options = f"give {option}, such as encoding='utf-16'", {"encoding": option}
    try:
        text = content.decode(chosen, "surrogateescape")
    except (LookupError, TypeError):
        error = ArgumentError if encoding else FormatError
        raise error(f"the encoding {chosen!r} is unknown", remedy=remedy, options=options) from None
    except UnicodeError:
        raise FormatError(
            f"the file is not {chosen} text", remedy=remedy, options=options
        ) from None
    if "\0" in text:
        raise FormatError(
            f"the file is not {chosen} text, as it has zero bytes", remedy=remedy, options=options
        )
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
