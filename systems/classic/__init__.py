"""The rules of the three classic models, written on the public interface."""
