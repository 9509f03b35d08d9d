"""Whether a window can be opened."""


def has_display() -> bool:
    import pyglet

    try:
        pyglet.display.get_display()
    except Exception:  # each platform, and each missing library, fails in its own way
        return False
    return not pyglet.options.headless
