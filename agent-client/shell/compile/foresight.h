/* What a part of a plan will print, as far as that can be told without running anything: from its
 * own texts, and from what its steps' marks say of facts. */
#pragma once

#include "agent-client/shell/model/nodes.h"

typedef struct {
    const char *output; /* NULL if there is no telling */
    int status;
    PbCertainty certainty;
    gboolean is_tame;       /* it prints only facts that hold no wildcard */
    JsonObject *complaints; /* all else that it does, if the output is sure */
    const char *subject;    /* its first program, as a name for the output */
} PbForesight;

PbForesight pb_foresee(const PbScope *scope, JsonObject *node);
