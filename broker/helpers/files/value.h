/* The work of the glob, read and print steps that the daemon must not do itself: it would have
 * another identity's rights, or wait for a file. Each returns the exit status. */
#pragma once

/* Reads patterns, and writes each one's matches and then an empty one. Each ends with a NUL. */
int pb_value_glob(char **arguments);

/* DELIMITER and "raw" or "escapes"; copies standard input up to that byte, and reads no further.
 * The status is 1 if the input ends first. */
int pb_value_read(char **arguments);

/* Copies standard input to standard output. */
int pb_value_print(char **arguments);
