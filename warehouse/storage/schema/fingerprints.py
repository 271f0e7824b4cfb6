"""Results of `fingerprint`."""

from functools import partial

from airrhouse.warehouse.storage.schema import columns as c

_component = partial(c.integer, "component", "The principal component, from 1.")

c.table(
    "fingerprints",
    "One row per random draw from a sample. Replicates of a sample are not independent observations.",
    c.analysis(),
    *c.key(),
    c.integer("replicate", "The draw, from 1."),
    c.number("pc1", "The first principal component."),
    c.number("pc2", "The second principal component. NULL if the data have fewer."),
    c.number("pc3", "The third principal component. NULL if the data have fewer."),
    c.integer("cluster", "The k-means cluster on the first two components, from 1."),
)
c.table(
    "fingerprint_components",
    "One row per principal component of a fingerprint.",
    c.analysis(),
    _component(),
    c.number("explained_variance_ratio", "The share of all variance that the component holds."),
)
c.table(
    "fingerprint_loadings",
    "One row per feature and principal component of a fingerprint.",
    c.analysis(),
    _component(),
    c.text("feature", "The feature, such as a V-J pair."),
    c.v_gene(),
    c.j_gene(),
    c.number("loading", "The feature's weight in the component."),
    c.number("feature_mean", "The feature's mean, which is subtracted before the weights are applied."),
)
