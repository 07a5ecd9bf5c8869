/* sudo's command as a request, in the form that comes closest to sudo's and that policy lets run.
 */
#pragma once

#include "agent-client/connection/connection.h"
#include "agent-client/connection/preview.h"
#include "agent-client/request/input.h"
#include "agent-client/shell/syntax/sudo-options.h"

/* Fills in `input`, which the caller clears. */
gboolean pb_errand_make_input(PbConnection *broker, const PbSudoOptions *options, PbInput *input,
                              GError **error);

/* What policy says of the command, or without one of a command that does nothing. */
PbPreview *pb_errand_check(PbConnection *broker, const PbSudoOptions *options, GError **error);
