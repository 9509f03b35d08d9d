"""Steering behaviors to add with `sim.add`. Each is written on the public interface, as yours would be."""
