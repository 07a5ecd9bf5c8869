/* What a person does in the window, as calls to the broker. polkit's agent asks for any password.
 */
#pragma once

#include "agent-client/window/board.h"

typedef enum {
    PB_DEED_APPROVE,
    PB_DEED_GRANT, /* and approve, if the grant does not cover the plan */
    PB_DEED_DENY,
    PB_DEED_CANCEL,
    PB_DEED_CONFIRM,
    PB_DEED_UNDO, /* only if somebody will be asked about that plan */
    PB_DEED_UNDO_ANYWAY,
    PB_DEED_READ_PRIVATE,
    PB_DEED_UNLOCK, /* these two are about other users' jobs, and have none of their own */
    PB_DEED_LOCK,
} PbDeedKind;

typedef struct {
    PbDeedKind kind;
    guint seconds;
    const char *job;
    const PbPreview *shown; /* an approval is of its rows, and of nothing else */
    const char *sentence;
} PbDeed;

/* Each member may be NULL. */
typedef struct {
    const GError *error;
    char *undo_job;
    PbPreview *unasked_undo; /* policy allows it, so it was not sent */
    JsonObject *changes;
} PbDeedResult;

typedef void (*PbDeedFunc)(GObject *owner, const PbDeedResult *result);

/* `done` is not called once the board has closed. */
void pb_answers_carry_out(PbBoard *board, const PbDeed *deed, GObject *owner, PbDeedFunc done);
