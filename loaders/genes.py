"""One gene vocabulary: IMGT names without allele, from calls as any producer writes them."""

import re
from dataclasses import dataclass
from functools import cache, lru_cache

HUMAN, MOUSE = "human", "mouse"
UNKNOWN_LOCUS = "unknown"
# A locus's position is part of the key that rows are stored under, so new loci go at the end.
LOCI = (UNKNOWN_LOCUS, "IGH", "IGI", "IGK", "IGL", "TRA", "TRB", "TRD", "TRG")

_TIE = re.compile(r"\s*[,;|]\s*(?:or\s+)?|\s+or\s+|/(?=(?:TC?R|IG)[A-Z][VDJ])(?<!\d/(?=TC?RDV))")
_NAME = re.compile(r"(?:TC?R[ABGD]|IG[HKLI])(?:\([IVX]+\)|[^\s*(])*", re.IGNORECASE)
_NOT_A_CALL = re.compile(r"less than \d+ nucleotides.*|\(?see comment\)?|no results|unresolved|[.*-]?", re.IGNORECASE)
_PARTS = re.compile(r"((?:TR[ABGD]|IG[HKLI])[VDJ])(.*)")
_ADAPTIVE_SPELLING = re.compile(r"^TCR|[VDJ-]0\d|-X$|V_")
_SLASH_TIE = re.compile(r"/(?=\d+-\d)")
_ISOTYPE = re.compile(r"(?<![A-Z])IGH?([ADEGM])(?![A-Z]{2}|\d+[-/])")


@dataclass(frozen=True, slots=True)
class Gene:
    """What a call means. ``name`` is None when it gives only a family, or nothing."""

    name: str | None = None
    locus: str | None = None
    is_ambiguous: bool = False
    is_known: bool = True


@dataclass(frozen=True)
class _Vocabulary:
    genes: dict[str, str]  # from the upper-cased name, and from each short spelling of it
    families: frozenset[str]


@cache
def _vocabulary(species: str) -> _Vocabulary:
    import tidytcells

    names = set(tidytcells.tr.query({HUMAN: "homosapiens", MOUSE: "musmusculus"}[species], precision="gene"))
    if species == HUMAN:
        names |= tidytcells.ig.query(precision="gene")
    genes = {name.upper(): name for name in names}
    for name in names:
        # MiXCR drops the slash of a dual gene or an orphon, 10x makes it a dash, and Adaptive drops the DV part.
        spellings = [name.replace("/", mark) for mark in ("", "-", "/TR")]
        if "/DV" in name:
            alpha, delta = name.split("/")
            spellings += [alpha, f"TR{delta}"]
        for spelling in spellings:
            genes.setdefault(spelling.upper(), name)
    return _Vocabulary(genes, frozenset(family_of(name) for name in names))


def family_of(gene: str) -> str:
    """Return a gene's IMGT subgroup.

    >>> [family_of(gene) for gene in ("TRBV12-3", "IGKV1D-39", "TRAV14/DV4", "IGHJ4")]
    ['TRBV12', 'IGKV1', 'TRAV14', 'IGHJ4']
    """
    match = re.match(r"[A-Z]{4}(?:\d+|\([IVX]+\))", gene)
    return match.group() if match else gene


def names_in(call: str) -> list[str]:
    """Return the tied names of a call as written, less species, alleles, scores and remarks."""
    names = []
    for part in _TIE.split(call.strip().strip("\"'")):
        if match := _NAME.search(part):
            first, *others = _SLASH_TIE.split(re.sub(r"_(F|P|ORF)$", "", match.group()))
            names += [first, *(re.sub(r"\d.*", other, first) for other in others)]
        elif not _NOT_A_CALL.fullmatch(part):
            names.append(part.split("*")[0].strip())
    return [name for name in names if name]


def is_adaptive_spelling(name: str) -> bool:
    return bool(_ADAPTIVE_SPELLING.search(name.upper()))


def imgt_spelling(name: str) -> str:
    spelled = re.sub(r"(?<=[VDJ_-])0(?=\d)|(?<=OR)0(?=\d)", "", name.upper().replace("TCR", "TR"))
    spelled = re.sub(r"V_([IVX]+)", r"V(\1)", spelled)
    return spelled.replace("-OR", "/OR").replace("_", "-").removesuffix("-X")


def has_gene_list(species: str | None, name: str) -> bool:
    return species == HUMAN or (species == MOUSE and name.upper().startswith("T"))


@lru_cache(maxsize=1 << 16)
def resolve_name(name: str, species: str | None) -> Gene:
    """Give one name its IMGT spelling. With no species, that is possible only where human and mouse agree."""
    spelled = imgt_spelling(name)
    locus = spelled[:3] if spelled[:3] in LOCI else None
    if not _PARTS.fullmatch(spelled):
        return Gene(name, locus, is_known=False)
    if species is None:
        readings = [resolve_name(name, each) for each in (HUMAN, MOUSE) if has_gene_list(each, name)]
        known = {reading for reading in readings if reading.is_known}
        if len(known) == 1:
            return known.pop()
    elif has_gene_list(species, spelled):
        if gene := _look_up(spelled, is_adaptive_spelling(name), species):
            return Gene(gene, locus)
        if spelled in _vocabulary(species).families or not _PARTS.sub(r"\2", spelled):
            return Gene(None, locus)
    if name.upper().endswith("-X") or (species == MOUSE and re.fullmatch(r"IG[HK]V\d+", spelled)):
        return Gene(None, locus)
    if species == MOUSE and is_adaptive_spelling(name):
        spelled = re.sub(r"^(IG.J\d)-1$", r"\1", spelled)
    # Mouse immunoglobulins have no gene list to be missing from.
    is_known = species == MOUSE and not has_gene_list(species, spelled)
    return Gene(spelled if is_adaptive_spelling(name) else name, locus, is_known=is_known)


def _look_up(spelled: str, is_adaptive: bool, species: str) -> str | None:
    genes = _vocabulary(species).genes
    # Adaptive numbers the only gene of a family 01, and converters pass that on as -1.
    without_suffix = genes.get(spelled.removesuffix("-1"))
    if gene := (without_suffix or genes.get(spelled)) if is_adaptive else (genes.get(spelled) or without_suffix):
        return gene
    if species == HUMAN and re.fullmatch(r"IG[HL]V\d-[A-Z]", spelled):
        import tidytcells

        renamed: str | None = tidytcells.ig.standardize(spelled, precision="gene", log_failures=False)
        return renamed
    return None


def is_listed(name: str, species: str) -> bool:
    """Say whether a name is, letter for letter or in Adaptive's spelling, a gene or a family of the species."""
    spelled, vocabulary = imgt_spelling(name), _vocabulary(species)
    if is_adaptive_spelling(name):
        return resolve_name(name, species).is_known
    return spelled in vocabulary.genes or spelled in vocabulary.families


@lru_cache(maxsize=1 << 17)
def resolve_call(call: str, species: str | None) -> Gene:
    """Return the gene of a call: the first of a tie, marked ambiguous if the others are different genes.

    >>> {resolve_call(call, HUMAN).name for call in ("TCRBV13-01", "TRBV13*00(812)", "Homsap TRBV13*01 F")}
    {'TRBV13'}
    """
    genes = [resolve_name(name, species) for name in names_in(call)]
    if not genes:
        return Gene()
    first = genes[0]
    return Gene(first.name, first.locus, len({gene.name for gene in genes}) > 1, first.is_known)


@lru_cache(maxsize=1 << 16)
def locus_of(text: str) -> str | None:
    """Return the locus of a constant gene, or of a locus column's value.

    >>> [locus_of(text) for text in ("TCRB", "IGHG1*00", "IgK", "VH", "Multi")]
    ['TRB', 'IGH', 'IGK', 'IGH', None]
    """
    spelled = text.upper().replace("TCR", "TR")
    if match := re.search("|".join(LOCI[1:]), spelled):
        return match.group()
    return next((locus for locus in LOCI[1:] if spelled in (locus[2], f"V{locus[2]}")), None)


@lru_cache(maxsize=1 << 16)
def isotype_of(call: str) -> str | None:
    """Return the class of a heavy-chain constant call. Subclasses stay in ``c_call``: short reads rarely tell them.

    >>> [isotype_of(call) for call in ("IGHG1*00,IGHG2*00", "IgM", "Human-IGHA", "IGKC", "IGHD3-10")]
    ['IgG', 'IgM', 'IgA', None, None]
    """
    match = _ISOTYPE.search(call.upper())
    return f"Ig{match.group(1)}" if match else None
