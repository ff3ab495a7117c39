"""Records with the columns for lost replies, and the release's without them, in one query."""

import pyarrow.parquet as pq
import pytest

from fullgroup.analysis.database import query
from fullgroup.store.records import write_record
from fullgroup.store.schemas import LATER_COLUMNS

SQL = (
    "SELECT sum(filtered) AS filtered, flatten(list(answered_by)) AS names, sum(turns) AS turns FROM episodes"
)


@pytest.mark.parametrize(
    ("ages", "filtered", "names"),
    [(["old", "old"], None, []), (["old", "new"], 2, ["a"]), (["new", "old"], 2, ["a"])],
)
def test_what_an_old_record_lacks_is_null(tmp_path, ages, filtered, names):
    paths = [tmp_path / f"{episode}.parquet" for episode in range(len(ages))]
    for episode, (path, age) in enumerate(zip(paths, ages, strict=True)):
        write_record(
            path, "episodes", [{"episode": episode, "turns": 6, "filtered": 2, "answered_by": ["a"]}], {}
        )
        if age == "old":
            pq.write_table(pq.read_table(path).drop_columns(list(LATER_COLUMNS["episodes"])), path)
    found = query([SQL], {"episodes": list(map(str, paths))}, {})
    assert found == [{"filtered": filtered, "names": names, "turns": 12}]
