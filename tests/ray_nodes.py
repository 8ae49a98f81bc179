"""Two Ray nodes of one core each, on loopback. Prints their address, and ends when standard input does."""

import sys

from ray.cluster_utils import Cluster

if __name__ == "__main__":
    cluster = Cluster()
    cluster.add_node(node_ip_address="127.0.0.1", include_dashboard=False, no_monitor=True)
    cluster.add_node(node_ip_address="127.0.0.1")
    print(cluster.address, flush=True)
    sys.stdin.read()
    cluster.shutdown()
