"""The files of a workspace and the flags they are read with."""
