/* What runs in the helper's child, under the step's identity: start the program, or open a file.
 * Neither function returns. Each answers on `parent`, a socket that closes on exec. */
#pragma once

#include "common/wire.h"
#include "helpers/step/identity.h"

typedef struct {
    const PbIdentity *identity;
    PbWireMessage message;
    PbWireSpec spec;
} PbOrder;

_Noreturn void pb_child_start(const PbOrder *order, int parent);

/* The words are a mode and a path, and for a sandbox a path beneath that one. */
_Noreturn void pb_child_open(const PbOrder *order, int parent);
