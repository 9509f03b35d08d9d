"""A parameter sweep on Dask's local cluster: how does alignment's weight change a flock's order?"""

from dask.distributed import Client, LocalCluster

import ecsflock as ef

WEIGHTS = [0.0, 0.1, 0.3, 1.0]


def polarization(weight):
    with ef.Simulation(size=(500, 500), edges="wrap", seed=1) as sim:
        birds = sim.add_flock("birds")
        birds.rules["alignment"].weight = weight
        sim.spawn(birds, 200)
        while sim.time < 20:
            sim.step()
        return ef.Measures(birds).polarization


if __name__ == "__main__":
    ef.Simulation().close()  # compile once here, so that the workers find the cache full

    # esper's current world belongs to the process, so each worker gets a process and one thread.
    local = {"host": "127.0.0.1", "dashboard_address": None}
    local["scheduler_kwargs"] = {"dashboard_address": "127.0.0.1:0"}  # its status port: any free one
    with LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster, Client(cluster) as client:
        results = dict(zip(WEIGHTS, client.gather(client.map(polarization, WEIGHTS)), strict=True))
    for weight, order in results.items():
        print(f"alignment {weight:.1f}: polarization {order:.2f}")
