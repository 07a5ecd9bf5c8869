/* Gathers the facts about a request's accounts and programs, as the unprivileged daemon.
 * The user database and file systems can hang, so this runs off the main loop. It opens nothing
 * for reading, and tells nothing about what only the daemon's account can see. */
#pragma once

#include "plan/bound/facts.h"
#include "plan/language/request.h"

PbFacts *pb_resolve(const PbRequest *request, uid_t requester, const char *search_path,
                    GError **error);

/* NULL when the user database has no such entry. */
PbAccount *pb_resolve_uid(uid_t uid);

/* Who logged in to the session that a process runs in, or NULL. sudo and su leave it as it was. */
PbAccount *pb_resolve_login(pid_t pid);
