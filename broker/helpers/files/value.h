/* The work of the read and print steps that the daemon must not do itself: it would have another
 * identity's rights, or wait for a file. Each returns the exit status. */
#pragma once

/* DELIMITER and "raw" or "escapes"; copies standard input up to that byte, and reads no further.
 * The status is 1 if the input ends first. */
int pb_value_read(char **arguments);

/* Copies standard input to standard output. */
int pb_value_print(char **arguments);
