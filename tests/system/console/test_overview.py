"""The console's first page, and the line that warns on the others."""

import pytest
from iam import operators_user
from importing import connect, run
from node import MIB
from sites import add_remote, new_bucket, put_rules, root_client, rule

pytestmark = pytest.mark.xdist_group("console-frame")
SERVING = "The store is serving"


def test_it_follows_a_cluster_from_whole_to_not_serving(console, cluster, rng):
    nodes = cluster.grow(3)
    nodes[0].fill(rng, 3, MIB)
    cluster.await_copies(3 * nodes[0].chunks())
    console.sign_in(nodes[0])
    console.await_text("survives 2 more drive failures, or 1 node failure")
    for text in [
        "Current objects 3.0 MiB",
        "in 1 bucket ",
        f"{nodes[2].id} Up",
        f"{nodes[2].folder} ok",
    ]:
        console.await_text(text)
    console.await_text("GC backlog")
    assert console.count(".bar > div") >= 4 and console.count(".plot polyline") == 5

    cluster.kill(nodes[2])
    console.await_text(f"{nodes[2].id} Down")
    assert nodes[2].id in console.act(".todo", lambda todo: todo.text, "it names the node")
    assert SERVING in console.text()

    console.click("Buckets")
    console.await_text("See the overview")
    cluster.kill(nodes[1])
    console.await_text("The store is not serving: 2 of its 3 nodes are down")
    console.click("See the overview")
    console.await_text("Drives")
    assert console.fits_a_phone()
    assert SERVING not in console.text()


@pytest.mark.parametrize("flags", [["--read-only"], ["--disk-reserve", "900TiB"]])
def test_a_store_that_refuses_writes_says_so(console, used, flags):
    used.flags += flags
    console.sign_in(used.start())
    console.await_text("The store refuses writes")
    console.await_text("Their size 1.0 MiB")
    assert SERVING not in console.text()


def test_a_user_is_told_that_the_node_is_gone(console, used):
    console.sign_in(used.start(), *operators_user(used).keys[:2])
    assert console.count(".alarm") == 0
    used.stop()
    assert "does not answer" in console.act(".alarm", lambda line: line.text, "the alarm shows")


def test_it_shows_imports_and_the_lag_of_replication(each_console, used, new_node):
    node = new_node().start()
    connect(node, used.start())
    run(node)
    s3 = root_client(node)
    bucket = new_bucket(root_client(used), new_bucket(s3))
    remote = add_remote(node, used.url)
    put_rules(s3, bucket, remote, rule(bucket))
    each_console.sign_in(node)
    each_console.await_text("old finished")
    each_console.await_text(f"{bucket} {remote} Up to date 0 0")
    used.stop()
    s3.put_object(Bucket=bucket, Key="key", Body=b"waits")
    each_console.await_text(" behind")
