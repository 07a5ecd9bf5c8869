/* The seal of a request: a hash of it and its user, under a key that only the broker's account can
 * read. The key lasts until a reboot, so Check and a later daemon's Submit give one digest. */
#pragma once

#include <glib.h>
#include <sys/types.h>

/* For any thread. NULL only if the kernel gives no random bytes. */
char *pb_seal_make(uid_t requester, const char *request, GError **error);
