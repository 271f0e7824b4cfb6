-- One row per sample and locus that has clones, with its clone sizes as a list. Query diversity_indices instead.
-- abundance: The summed abundance of the clones.
-- spectrum: Each clone size and the number of clones that have it, largest first.
create or replace view repertoire_spectra as
with spectra as (
    select
        repertoire_key,
        list(struct_pack(size := clone_size, clones := clone_count) order by clone_size desc) as spectrum
    from clone_spectra
    group by repertoire_key
)

select study_id, sample_id, locus, count_unit, clone_count, abundance, spectrum
from spectra
join repertoires using (repertoire_key);
