"""The OpenIGTLink protocol: bytes to readings and back. Nothing here touches a socket."""
