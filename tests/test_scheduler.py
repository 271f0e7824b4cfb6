"""On a real scheduler and workers, results equal a local run's."""

import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from loopback import loopback_cluster
from stress import assert_finished, put
from support import query, real, row, write_table

from airrhouse.errors import BusyError, RefusedFilesError
from airrhouse.warehouse import Warehouse
from airrhouse.warehouse.parallel import spreading

pytestmark = pytest.mark.threaded

RELATIONS = ("samples", "clones", "clone_counts", "vj_tallies", "diversity_profiles")


def test_a_scheduler_gives_the_local_result_even_if_a_worker_is_killed(warehouse, tmp_path):
    write_table(tmp_path / "odd/first.tsv", [row(count=2)])
    write_table(tmp_path / "odd/top-up.tsv", [row(count=3)])
    write_table(tmp_path / "odd/bad.tsv", [row(count=-1)])
    write_table(tmp_path / "odd/nothing.tsv", [row(None)])
    write_table(tmp_path / "odd/samples.tsv", [{"file": name, "sample_id": "both"} for name in ("first", "top-up")])
    names = ("palanichamy2014_ms_imgt/SRR1298732.txz", "laserson2014_flu", "sevy2020", "screpertoire_10x")
    paths = [*(real("cohorts") / name for name in names), tmp_path / "odd"]

    with loopback_cluster(tmp_path, workers=2) as (address, workers):
        remote = Warehouse(tmp_path / "remote.duckdb", scheduler=address)
        for each in (warehouse, remote):
            with pytest.raises(RefusedFilesError, match=r"bad.tsv: line 2"):
                each.ingest(paths)
        for relation in (*RELATIONS, "(select * exclude (load_id, repertoire_key) from rearrangements)"):
            ours, theirs = (each.sql(f"from {relation} order by all", arrow=True) for each in (warehouse, remote))
            assert len(ours) and ours.equals(theirs)
        assert query(remote, "select clone_count, abundance from clone_counts where sample_id = 'both'") == [(1, 5)]
        assert remote.check().empty
        assert spreading(remote.store)(abs, [-1, 2, -3]) == [1, 2, 3]

        wanted = {sample: 1 for number in range(20) for sample in put(tmp_path / "study", f"s{number}", 1)}
        survivor = Warehouse(tmp_path / "killed.duckdb", scheduler=address)
        # A frozen worker is given files and finishes none, so it is sure to die with work in hand.
        workers[0].send_signal(signal.SIGSTOP)
        with ThreadPoolExecutor() as pool:
            loading = pool.submit(survivor.ingest, tmp_path / "study")
            time.sleep(1.5)
            assert not loading.done()
            workers[0].kill()
            loading.result()
        assert_finished(survivor, wanted)

        workers[1].kill()
        put(tmp_path / "study", "s0", 2)
        with pytest.raises(BusyError, match="no worker"):
            Warehouse(survivor.path, scheduler=address, wait=0).ingest(tmp_path / "study")
        assert_finished(survivor, wanted)
