"""Drawing. pyglet is imported only when a RenderSystem is added to a simulation."""
