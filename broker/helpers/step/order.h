/* What the daemon asks of a step helper, and how the helper's child says that it could not. */
#pragma once

#include "common/wire.h"
#include "helpers/step/identity.h"

enum {
    PB_STEP_FDS = PB_SLOT_WORKSPACE + 1, /* the descriptors below it become the step's */
};

typedef struct {
    const PbIdentity *identity;
    PbWireMessage message;
    PbWireSpec spec;
    const char *relative; /* these are the spec's paths; this one may be NULL */
    char **guarded;
    size_t guarded_count;
} PbOrder;

static inline bool pb_order_has(const PbOrder *order, uint32_t flag)
{
    return order->message.header.flags & flag;
}

/* Sends errno to `parent`, and exits. */
_Noreturn void pb_order_give_up(int parent, PbWireStage stage);

/* Takes the order's identity and umask, or gives up. */
void pb_order_become_identity(const PbOrder *order, int parent);
