/* A client's look at one key of the broker's configuration. It takes the line ends and the byte
 * order mark that the broker takes, which GKeyFile refuses. Checking the file is the broker's job.
 */
#pragma once

/* The value without the blanks around it, or NULL. `key` has only letters. */
char *pb_setting_peek(const char *file, const char *key);
