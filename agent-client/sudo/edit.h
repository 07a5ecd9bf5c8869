/* sudoedit. The editor runs as the caller, on copies that only the caller can reach. The broker is
 * asked to read what the caller cannot, and to write what has changed. An edit that is not written
 * stays in its copy. */
#pragma once

#include "agent-client/connection/connection.h"
#include "agent-client/shell/syntax/sudo-options.h"

/* Returns the exit status. */
int pb_edit_files(PbConnection *broker, const PbSudoOptions *options);
