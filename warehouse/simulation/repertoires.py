"""Simulated B cell rearrangements. A clone is a function of its subject and rank, so samples share clones."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from airrhouse.loaders.junctions import translate

# Rough shares of adult blood, in percent.
V_GENES = {
    "IGHV1-2": 3, "IGHV1-3": 1.5, "IGHV1-8": 1.5, "IGHV1-18": 4, "IGHV1-24": 0.5, "IGHV1-46": 2.5, "IGHV1-69": 5,
    "IGHV2-5": 1.5, "IGHV2-26": 0.5, "IGHV2-70": 0.5, "IGHV3-7": 4.5, "IGHV3-9": 2.5, "IGHV3-11": 2, "IGHV3-13": 0.5,
    "IGHV3-15": 3, "IGHV3-20": 0.5, "IGHV3-21": 5, "IGHV3-23": 11, "IGHV3-30": 6.5, "IGHV3-33": 3.5, "IGHV3-43": 0.5,
    "IGHV3-48": 4, "IGHV3-49": 1, "IGHV3-53": 2, "IGHV3-64": 0.5, "IGHV3-66": 1, "IGHV3-72": 0.5, "IGHV3-73": 0.5,
    "IGHV3-74": 3, "IGHV4-4": 2.5, "IGHV4-31": 2, "IGHV4-34": 6, "IGHV4-39": 5.5, "IGHV4-59": 5, "IGHV4-61": 1,
    "IGHV5-51": 3.5, "IGHV6-1": 1.5, "IGHV7-4-1": 0.5,
}  # fmt: skip
J_GENES = {"IGHJ1": 2, "IGHJ2": 3, "IGHJ3": 11, "IGHJ4": 48, "IGHJ5": 13, "IGHJ6": 23}
_D_GENES = ("IGHD1-26", "IGHD2-2", "IGHD2-15", "IGHD3-3", "IGHD3-10", "IGHD3-22", "IGHD4-17", "IGHD6-13", "IGHD6-19")
_V_END = "TGTGCGAGA"
_J_STARTS = (
    "TACTTCCAGCACTGG",
    "TACTTCGATCTCTGG",
    "GCTTTTGATATCTGG",
    "TACTTTGACTACTGG",
    "TGGTTCGACCCCTGG",
    "GGTATGGACGTCTGG",
)
_CODONS = [a + b + c for a in "ACGT" for b in "ACGT" for c in "ACGT" if a + b + c not in ("TAA", "TAG", "TGA")]
_LONGEST_INSERT = 12
# Constant gene -> its share of clones, and the most that its V genes are mutated.
_ISOTYPES = {"IGHM": (50, 0.03), "IGHD": (8, 0.01), "IGHG1": (24, 0.14), "IGHA1": (18, 0.16)}
_LIGHT_V_GENES = {"IGKV1-5": 15, "IGKV1-39": 25, "IGKV3-11": 15, "IGKV3-15": 10, "IGKV3-20": 25, "IGKV4-1": 10}


@dataclass(frozen=True)
class Subject:
    seed: int
    # Relative use of each of V_GENES and J_GENES.
    v_weights: NDArray[np.float64]
    j_weights: NDArray[np.float64]


def _uniforms(seed: int, ranks: NDArray[np.float64], count: int) -> NDArray[np.float64]:
    """Return ``count`` uniform numbers for each rank, always the same ones: SplitMix64 of seed, rank and position."""
    mixed = ranks.astype(np.float64).view(np.uint64)[:, None] ^ np.uint64(seed % 2**64)
    for step in (np.uint64(0), np.arange(1, count + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)):
        mixed = mixed + step
        mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        mixed ^= mixed >> np.uint64(31)
    return (mixed >> np.uint64(11)) / 2.0**53


def _choose(weights: NDArray[np.float64], uniforms: NDArray[np.float64]) -> NDArray[np.intp]:
    return np.searchsorted(np.cumsum(weights[:-1]) / weights.sum(), uniforms, side="right")


def _letters(words: Sequence[str]) -> NDArray[np.uint8]:
    return np.frombuffer("".join(words).encode(), np.uint8).reshape(len(words), -1)


def rearrangements(
    subject: Subject, ranks: NDArray[np.float64], counts: NDArray[np.int64], unproductive_share: float = 0.0
) -> pa.Table:
    """Return an AIRR row for each of a subject's clones, given by rank."""
    rows = len(ranks)
    uniforms = _uniforms(subject.seed, ranks, 6 + _LONGEST_INSERT)
    v, j = _choose(subject.v_weights, uniforms[:, 0]), _choose(subject.j_weights, uniforms[:, 1])
    insert_length = 4 + ((uniforms[:, 2] + uniforms[:, 3]) * (_LONGEST_INSERT - 3) / 2).astype(np.int64)
    is_productive = uniforms[:, 4] >= unproductive_share
    inserts = _letters(_CODONS)[(uniforms[:, 6:] * len(_CODONS)).astype(np.int64)].reshape(rows, 3 * _LONGEST_INSERT)
    inserts[~is_productive, :3] = _letters(["TAG"])
    bases = np.hstack([np.tile(_letters([_V_END]), (rows, 1)), inserts, _letters(_J_STARTS)[j]])
    position = np.arange(bases.shape[1]) - len(_V_END)
    is_used = (position < 3 * insert_length[:, None]) | (position >= 3 * _LONGEST_INSERT)
    offsets = np.concatenate([[0], np.cumsum(is_used.sum(axis=1))]).astype(np.int32)
    junctions = pa.StringArray.from_buffers(rows, pa.py_buffer(offsets), pa.py_buffer(bases[is_used]))

    def calls(genes: Iterable[str], chosen: NDArray[np.intp]) -> pa.Array:
        return pa.array([f"{gene}*01" for gene in genes]).take(chosen)

    return pa.table(
        {
            "productive": pa.array(["F", "T"]).take(is_productive.astype(np.int8)),
            "locus": pa.repeat("IGH", rows),
            "v_call": calls(V_GENES, v),
            "d_call": calls(_D_GENES, (uniforms[:, 5] * len(_D_GENES)).astype(np.intp)),
            "j_call": calls(J_GENES, j),
            "junction": junctions,
            "junction_aa": translate(junctions),
            "duplicate_count": counts,
        }
    )


def with_maturation(rows: pa.Table, subject: Subject, ranks: NDArray[np.float64]) -> pa.Table:
    """Add each clone's constant gene, and its identity with the germline, which is lower once it has switched."""
    uniforms = _uniforms(subject.seed + 1, ranks, 2)
    shares, most_mutated = np.array(list(_ISOTYPES.values())).T
    isotype = _choose(shares, uniforms[:, 0])
    identity = (1 - most_mutated[isotype] * uniforms[:, 1]).round(3)
    rows = rows.append_column("c_call", pa.array(list(_ISOTYPES)).take(isotype))
    return rows.append_column("v_identity", pa.array(identity))


def light_chains(subject: Subject, ranks: NDArray[np.float64]) -> pa.Table:
    """Return the kappa chain of each of a subject's clones."""
    uniforms = _uniforms(subject.seed + 2, ranks, 6)
    v = _choose(np.array(list(_LIGHT_V_GENES.values()), float), uniforms[:, 0])
    inserts = np.array(_CODONS)[(uniforms[:, 2:] * len(_CODONS)).astype(np.intp)]
    junctions = pa.array([f"TGTCAACAG{''.join(codons)}CCTCTCACTTTC" for codons in inserts])
    return pa.table(
        {
            "productive": pa.repeat("T", len(ranks)),
            "locus": pa.repeat("IGK", len(ranks)),
            "v_call": pa.array([f"{gene}*01" for gene in _LIGHT_V_GENES]).take(v),
            "j_call": [f"IGKJ{1 + int(5 * uniform)}*01" for uniform in uniforms[:, 1]],
            "c_call": pa.repeat("IGKC", len(ranks)),
            "junction": junctions,
            "junction_aa": translate(junctions),
        }
    )


def new_subject(generator: np.random.Generator, spread: float = 0.2) -> Subject:
    """Return a subject whose gene usage differs from the usual by log-normal factors."""
    v, j = (np.array(list(genes.values()), float) for genes in (V_GENES, J_GENES))
    v, j = (usual * generator.lognormal(0, spread, len(usual)) for usual in (v, j))
    return Subject(int(generator.integers(2**63)), v, j)
