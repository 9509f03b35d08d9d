"""Arcade: waves of drones chase the player, who moves with the mouse and blasts them with a click."""

import math

import arcade
import esper

import ecsflock as ef

SIZE, BLAST = (960, 600), 110
CORNERS = [(60, 60), (900, 540), (900, 60), (60, 540)]
DART = arcade.load_texture(":resources:images/space_shooter/playerShip1_orange.png")


class Waves(arcade.Window):
    def __init__(self):
        super().__init__(*SIZE, "Waves")
        self.sim = ef.Simulation(size=SIZE, auto=False)
        self.sprites, self.wave, self.flash = arcade.SpriteList(), 0, 0.0
        self.place = ef.Position(480, 300)
        ship = self.sim.add_flock("player", radius=12)
        player = esper.create_entity(self.place, ef.Velocity(), ef.FlockMember(ship), ef.Kinematic())
        self.drones = self.sim.add_flock("drones", radius=8, max_speed=140, solid=True)
        self.sim.add(ef.Pursue(player), flocks=self.drones)
        self.sim.add(ef.SpriteSystem(arcade.Sprite, points=math.pi / 2))  # the picture faces up
        esper.set_handler("flock_emptied", self.next_wave)
        self.next_wave(self.drones)

    def next_wave(self, flock):
        self.wave += 1
        for drone in self.sim.spawn(flock, 8 * self.wave, at=CORNERS[self.wave % 4]):
            sprite = arcade.Sprite(DART, scale=0.2)
            self.sprites.append(sprite)
            esper.add_component(drone, sprite)

    def on_mouse_motion(self, x, y, dx, dy):
        self.place.x, self.place.y = x, y

    def on_mouse_press(self, x, y, button, modifiers):
        self.flash = 1.0
        for drone in self.sim.in_circle(self.place, BLAST, self.drones):
            esper.component_for_entity(drone, arcade.Sprite).kill()
            esper.delete_entity(drone, immediate=True)

    def on_update(self, delta_time):
        self.flash = max(self.flash - 4 * delta_time, 0)
        self.sim.advance(delta_time)

    def on_draw(self):
        self.clear((12, 14, 28))
        arcade.draw_circle_filled(*self.place, BLAST, (120, 200, 255, 12 + int(120 * self.flash)))
        arcade.draw_circle_filled(*self.place, 12, arcade.color.SKY_BLUE)
        self.sprites.draw()
        self.set_caption(f"Wave {self.wave}")


if __name__ == "__main__":
    game = Waves()
    arcade.run()
