/* What a shell starts with under another user. */
#pragma once

#include "agent-client/shell/model/scope.h"

/* Makes `scope` and its state those of a fresh process of `user`. */
PbState pb_identity_switch(PbScope *scope, const PbState *state, const char *user);
