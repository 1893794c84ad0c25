"""The text of a hover on a name, a directive or a clause.

A name gets its declaration as the user wrote it and, under a directive, how it is shared or mapped. A
directive or a clause gets its sentence from `meanings`. The server adds the markup.
"""
