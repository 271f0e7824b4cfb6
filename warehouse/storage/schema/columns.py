"""How tables are declared, and the columns that many share.

No table has a key, an index or a foreign key: they block replacing a sample and stop space being reused.
"""

from functools import partial
from typing import Any

import sqlalchemy as sa

from airrhouse.migrations.types import UniqueText

metadata = sa.MetaData()
Column = sa.Column[Any]


def table(name: str, comment: str, *columns: Column) -> None:
    sa.Table(name, metadata, *columns, info={"comment": comment})


def column(kind: Any, name: str, comment: str) -> Column:
    # Comments are applied after each upgrade, so that rewording one needs no revision.
    return sa.Column(name, kind, doc=comment)


text = partial(column, sa.String)
unique_text = partial(column, UniqueText)
texts = partial(column, sa.ARRAY(sa.String))
integer = partial(column, sa.Integer)
count = partial(column, sa.BigInteger)
number = partial(column, sa.Double)
flag = partial(column, sa.Boolean)
moment = partial(column, sa.DateTime)

study_id = partial(text, "study_id", "The study.")
sample_id = partial(text, "sample_id", "The sample, unique within its study.")
locus = partial(text, "locus", "IGH, IGI, IGK, IGL, TRA, TRB, TRD or TRG; unknown where no gene call shows it.")
v_gene = partial(text, "v_gene", "The V gene's IMGT name, without allele. NULL when the call gives only a family.")
j_gene = partial(text, "j_gene", "The J gene's IMGT name, without allele. NULL when the call gives only a family.")
sample_key = partial(integer, "sample_key", "The number that a sample is stored under.")
repertoire_key = partial(integer, "repertoire_key", "The number that one locus of one sample is stored under.")
pair_key = partial(integer, "pair_key", "The number that a V gene and a J gene are stored under; see gene_pairs.")
load_id = partial(integer, "load_id", "One version of one source file.")
run_id = partial(integer, "run_id", "The ingest run.")
path = partial(text, "path", "The source file. An archive counts as a folder.")
analysis = partial(text, "analysis", "The name of the analysis.")
alpha = partial(number, "alpha", "The Hill order: 0 counts every clone alike, and higher orders favour large clones.")
diversity = partial(number, "diversity", "The Hill number: how many equally common clones would be this diverse.")
evenness = partial(number, "evenness", "Diversity divided by richness, from near 0 (expanded) to 1 (even).")


def key() -> list[Column]:
    """Return the columns that name one locus of one sample."""
    return [study_id(), sample_id(), locus()]
