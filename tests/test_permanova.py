"""Shuffles and PERMANOVA. Reference values are from R's vegan: adonis2 and betadisper."""

import numpy as np
import pytest

from airrhouse.warehouse.parallel import on_threads
from airrhouse.warehouse.stats.permanova import distances_to_centroid, permanova, variance_explained
from airrhouse.warehouse.stats.permutations import permutation_p, shuffler

ROWS = np.arange(1, 15)
FEATURES = np.column_stack([ROWS**2 % 11, ROWS * 7 % 5 + (ROWS > 8) * 2, ROWS**3 % 13 / 2])
BATCH = np.array(list("aaaabbbbcccccc"))
GROUP = np.array(list("xxxyxyyxyyyxyy"))
AGE = ROWS * 17 % 23 + 20.0


@pytest.mark.parametrize(
    ("term", "others", "expected"),
    [
        (BATCH, [], (0.1178794343, 0.7349753695, 2, 11)),
        (BATCH, [GROUP], (0.09356121522, 0.5319335971, 2, 10)),
        (GROUP, [BATCH], (0.00267606603, 0.0304290496, 1, 10)),
        (BATCH, [AGE], (0.11757525968, 0.6857402444, 2, 10)),
        (AGE, [BATCH], (0.02483341772, 0.2896744431, 1, 10)),
    ],
)
@pytest.mark.parametrize("copies", [1, 6], ids=["narrow", "wider than long"])
def test_shares_of_variance_agree_with_adonis2(term, others, expected, copies):
    effect = variance_explained(np.tile(FEATURES, copies), term, others)
    found = (effect.r_squared, effect.f_statistic, effect.degrees_of_freedom, effect.residual_degrees_of_freedom)
    assert found == pytest.approx(expected, abs=1e-8)


def test_the_p_value_agrees_with_adonis2_whatever_the_workers():
    alone = permanova(FEATURES, shuffler(BATCH, ROWS), 999, 0)
    # From 99,999 permutations; ours has a standard error of 0.016.
    assert alone.p_value == pytest.approx(0.596, abs=0.045)
    assert permanova(FEATURES, shuffler(BATCH, ROWS), 999, 0, spread=on_threads(3)) == alone


def test_spread_agrees_with_betadisper():
    distances = distances_to_centroid(FEATURES, BATCH)
    assert variance_explained(distances, BATCH).f_statistic == pytest.approx(0.7547461859)


def test_a_term_that_the_others_determine_and_constant_data_have_no_effect():
    assert np.isnan(variance_explained(FEATURES, BATCH == "a", [BATCH]).r_squared)
    assert np.isnan(permanova(np.full((14, 2), 0.1), shuffler(BATCH, ROWS), 9, 0).p_value)


def labellings(labels, subjects, strata=None):
    found = shuffler(list(labels), list(subjects), strata and list(strata))
    drawn = {"".join(row) for row in found.shuffles(300, np.random.default_rng(0))}
    assert found.arrangements == len(drawn)
    return found.scheme, drawn


def test_whole_subjects_move_and_stay_in_their_study():
    assert labellings("aabab", "11234", "nnnss") == ("subjects", {"aabab", "aabba", "bbaab", "bbaba"})


def test_a_label_that_varies_inside_subjects_is_shuffled_there():
    assert labellings("abcd", "1122") == ("within_subjects", {"abcd", "abdc", "bacd", "badc"})
    assert labellings("abcd", "1123") == ("mixed", {"abcd", "abdc", "bacd", "badc"})


def test_samples_move_when_the_label_is_the_subject():
    assert labellings("aab", "112") == ("samples", {"aab", "aba", "baa"})


def test_a_donor_in_two_studies_keeps_one_label():
    assert labellings("aaab", "1123", "nsnn") == ("subjects", {"aaab", "aaba"})


def test_ties_and_undefined_shuffles_count_against_the_real_labelling():
    assert permutation_p(0.3, [0.1 + 0.2 - 1e-16, np.nan, 0.1]) == 3 / 4
    assert permutation_p(np.inf, [np.inf, 5, 6]) == 2 / 4
