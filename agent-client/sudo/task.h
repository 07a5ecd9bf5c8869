/* A command that runs under a grant, with the stand-in as its sudo. The grant is attached to this
 * process's connection, so it ends with this process at the latest. */
#pragma once

#include <glib.h>

/* Asks for the grant of `request`, and runs `command` once it is in force. Returns the exit status,
 * unless a signal ended the command: that ends this process too. Call it before any thread runs. */
int pb_task_run_under_grant(const char *request, char *const *command);
