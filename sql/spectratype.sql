-- One row per sample, locus and junction length that occurs.
-- junction_aa_length: The junction's length in amino acids. The IMGT CDR3 is two shorter.
-- abundance: The summed abundance of the clones of this length.
-- clone_fraction: The length's share of the clones of its sample and locus.
-- frequency: The length's share of the abundance of its sample and locus.
create or replace view spectratype as
with lengths as (
    select
        repertoire_key, length(junction_aa) as junction_aa_length,
        count(*) as clone_count, sum(abundance)::bigint as abundance
    from repertoire_clones
    group by repertoire_key, junction_aa_length
)

select
    repertoires.study_id, repertoires.sample_id, repertoires.locus,
    lengths.junction_aa_length, lengths.clone_count, lengths.abundance,
    lengths.clone_count / repertoires.clone_count as clone_fraction,
    lengths.abundance / repertoires.abundance as frequency
from lengths
join repertoires using (repertoire_key);
