"""Protocol Buffers: the small language that the tests plug in."""
