/* Starts planctl on another host, with the user's own OpenSSH and its configuration. The remote
 * shell reads no text of the user's. */
#pragma once

#include <gio/gio.h>

/* The sentence for a host whose planbroker is of an earlier release. */
char *pb_ssh_tell_age(const char *host);

/* A connection to the relay. ssh asks for a password only where a person is at the terminal. */
GDBusConnection *pb_ssh_connect(const char *host, gboolean unshared, GError **error);

/* Runs the command `argv` of planctl there, less its --host, and returns its exit status.
 * `error` is set only if ssh did not start, or planctl there is too old for the command. */
int pb_ssh_exec(const char *host, char **argv, gboolean terminal, GError **error);
