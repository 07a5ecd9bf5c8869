/* What a step inherits from its supervisor: resource limits and the login uid. An escalated step
 * gets its limits from a session of the PAM service "planbroker-session". That is no login: nothing
 * is asked, and no variable is taken from it. */
#pragma once

#include "helpers/step/order.h"

/* As root, before the step is forked. Returns NULL, or PAM's reason for a refusal. */
const char *pb_session_open(const PbOrder *order);

void pb_session_close(void);
