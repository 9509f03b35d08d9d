"""The flock workload in Taichi, on two CPU threads. Prints the median milliseconds a step, and the mean neighbors."""

import math
import os
import statistics
import sys
import time

import numpy as np

os.environ["TI_SKIP_VERSION_CHECK"] = "ON"
import taichi as ti

ti.init(arch=ti.cpu, cpu_max_num_threads=2, offline_cache=False, log_level=ti.ERROR)
COUNT, SIGHT, ELBOW, SPEED, DT = int(sys.argv[1]), 50.0, 20.0, 100.0, 1 / 60
SIDE = SIGHT * math.sqrt(COUNT * math.pi / 20)
ACROSS = int(SIDE / SIGHT)
boids, by_cell = ti.Vector.field(4, ti.f32, COUNT), ti.Vector.field(4, ti.f32, COUNT)
cells, owners, neighbors = (ti.field(ti.i32, COUNT) for _ in range(3))
first = ti.field(ti.i32, ACROSS**2 + 1)


@ti.func
def cell_along(coordinate):
    return ti.min(int(coordinate * (ACROSS / SIDE)), ACROSS - 1)


@ti.kernel
def step():
    for _ in range(1):  # one thread sorts: atomics cost more than they gain on two
        for cell in range(ACROSS**2 + 1):
            first[cell] = 0
        for i in range(COUNT):
            cell = cell_along(boids[i].x) + ACROSS * cell_along(boids[i].y)
            cells[i], first[cell] = cell, first[cell] + 1
        for cell in range(ACROSS**2):
            first[cell + 1] = first[cell + 1] + first[cell]
        for i in range(COUNT):
            place = first[cells[i]] - 1
            first[cells[i]], by_cell[place], owners[place] = place, boids[i], i
    for place in range(COUNT):
        me = by_cell[place]
        x, y = cell_along(me.x), cell_along(me.y)
        seen, ox, oy, vx, vy, px, py = 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0
        for row in range(y - 1, y + 2):
            turn_y = ti.select(row < 0, -1, ti.select(row >= ACROSS, 1, 0))
            base, here_y = (row - turn_y * ACROSS) * ACROSS, me.y - turn_y * SIDE
            for turn_x in range(ti.select(x == 0, -1, 0), ti.select(x == ACROSS - 1, 2, 1)):
                middle, here_x = x - turn_x * ACROSS, me.x - turn_x * SIDE
                for k in range(first[base + ti.max(middle - 1, 0)], first[base + ti.min(middle + 2, ACROSS)]):
                    other = by_cell[k]
                    dx, dy = other.x - here_x, other.y - here_y
                    d2 = dx * dx + dy * dy
                    sees = ti.select((d2 < SIGHT**2) & (k != place), 1.0, 0.0)
                    push = ti.select(d2 < ELBOW**2, sees, 0.0) / ti.max(d2, 1e-12)
                    seen, ox, oy = seen + sees, ox + sees * dx, oy + sees * dy
                    vx = vx + sees * other.z
                    vy = vy + sees * other.w
                    px = px + push * dx
                    py = py + push * dy
        velocity = me.zw
        if seen > 0:
            velocity += DT * (ti.Vector([ox + vx, oy + vy]) / seen - velocity - 500 * ti.Vector([px, py]))
        velocity *= SPEED / ti.max(velocity.norm(), SPEED)
        moved = me.xy + velocity * DT
        moved -= SIDE * ti.floor(moved / SIDE)
        boids[owners[place]] = ti.Vector([moved.x, moved.y, velocity.x, velocity.y])
        neighbors[place] = int(seen)


rng = np.random.default_rng(1)
angles = rng.uniform(0, math.tau, COUNT)
boids.from_numpy(
    np.float32(np.column_stack([rng.uniform(0, SIDE, (COUNT, 2)), SPEED * np.cos(angles), SPEED * np.sin(angles)]))
)
seconds = []
for _ in range(13):
    start = time.perf_counter()
    step()
    ti.sync()
    seconds.append(time.perf_counter() - start)
print(1e3 * statistics.median(seconds[3:]), neighbors.to_numpy().mean())
