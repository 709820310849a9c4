"""The server's routes, a module for each part of the app. No route takes a file's path."""
