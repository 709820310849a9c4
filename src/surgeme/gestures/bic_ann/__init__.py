"""The method of Lahiri et al. (2010): ΔBIC finds boundaries, and networks name the actions."""
