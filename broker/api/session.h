/* A console's session: one password, after which that connection approves other users' plans
 * without one. question.h says what it covers. Each function takes the call. */
#pragma once

#include "bus/call.h"

void pb_session_handle_open(PbCall *call);
void pb_session_handle_close(PbCall *call);
void pb_session_handle_get(PbCall *call);
