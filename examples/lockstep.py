"""Two processes play one battle. They send only their orders, which come late, and roll back to obey them."""

import multiprocessing
import random

import esper

import ecsflock as ef

STEPS = 900
LAG = 8  # steps that a message is under way
SIDES = {"red": (150, 300), "blue": (650, 300)}


class Battle:
    """All that happens in it follows from the orders."""

    def __init__(self):
        self.sim = ef.Simulation((800, 600), seed=1, auto=False)
        self.sim.add_obstacle(ef.Circle((400, 420), 40))
        for side, camp in SIDES.items():
            self.sim.spawn(self.sim.add_flock(side, ef.Wedge()), 60, at=camp)
        self.orders = {side: {} for side in SIDES}  # each side's goals, by step
        self.checkpoints = {}
        self.checksums = {}

    def play(self, step):
        self.checkpoints[step] = self.sim.checkpoint()
        self.checkpoints.pop(step - LAG - 1, None)  # no order is that late
        for side, goals in self.orders.items():
            if step in goals:
                self.sim.flocks[side].move_to(goals[step])
        self.sim.step()
        for victim in self.sim.nearest_enemies(within=25).values():
            if self.sim.rng.random() < 0.02 and esper.entity_exists(victim):
                esper.delete_entity(victim, immediate=True)
        self.checksums[step] = self.sim.checksum()

    def play_again(self, steps):
        self.sim.rewind(self.checkpoints[steps.start])
        for step in steps:
            self.play(step)


def player(side, enemy, pipe, results):
    battle = Battle()
    whims = random.Random(side)  # the other process cannot know these
    rollbacks = 0
    for step in range(STEPS + LAG):
        if step < STEPS:
            goal = (whims.uniform(300, 500), whims.uniform(200, 350)) if whims.random() < 0.01 else None
            if goal:
                battle.orders[side][step] = goal
            pipe.send(goal)
            battle.play(step)
        sent_at = step - LAG
        if sent_at >= 0 and (goal := pipe.recv()):
            battle.orders[enemy][sent_at] = goal
            battle.play_again(range(sent_at, min(step + 1, STEPS)))
            rollbacks += 1
    results.put((side, rollbacks, battle.sim.flocks[side].count, battle.checksums))


if __name__ == "__main__":
    red_end, blue_end = multiprocessing.Pipe()
    results = multiprocessing.Queue()
    multiprocessing.Process(target=player, args=("red", "blue", red_end, results)).start()
    multiprocessing.Process(target=player, args=("blue", "red", blue_end, results)).start()
    reports = sorted([results.get(), results.get()])
    for side, rollbacks, survivors, _ in reports:
        print(f"{side} rolled back {rollbacks} times, and has {survivors} left")
    blue_sums, red_sums = (report[-1] for report in reports)
    print(f"the checksums agree at {sum(blue_sums[step] == red_sums[step] for step in range(STEPS))} of {STEPS} steps")
