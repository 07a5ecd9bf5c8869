/* The lock on a workspace: flock(2) on its directory.
 *
 * The steps of one job share a hold, so the stages of a pipe cannot deadlock on it. A step's
 * supervisor has the descriptor too, so the lock outlives a daemon that dies. */
#pragma once

#include "execute/site.h"

PbWorkspaces *pb_workspaces_new(void);
void pb_workspaces_free(PbWorkspaces *workspaces);

/* Returns the locked descriptor for the same directory as `directory`, or -1 with EWOULDBLOCK
 * while another job holds it. */
int pb_workspaces_try_lock(PbWorkspaces *workspaces, int directory);
void pb_workspaces_unlock(PbWorkspaces *workspaces, int locked);
