/* An approved job's run. It begins only after the journal has taken the ruling, and a step is
 * permitted only after the job store and then the journal have taken the record of its start.
 * A file is opened only after the journal has taken its record. What it fills in is decided as
 * later.h says. A grant has no steps, and runs by being in force. */
#pragma once

#include "job/later.h"
#include "job/streams.h"

#define PB_CONFIRMATION_INTERRUPTED                                                                \
    "the broker stopped before the job was confirmed; send the plan again"

typedef struct PbRunning PbRunning;

/* None is called before pb_running_begin() returns. */
typedef struct {
    void (*step_changed)(gpointer data);
    /* A hearing or a confirmation is waited for, or no longer, or the grant has come into force. */
    void (*state_changed)(gpointer data);
    /* The run cannot go on, and stops itself. */
    void (*failed)(const PbFault *fault, gpointer data);
    /* The last event. The owner may free the run in it. */
    void (*finished)(int status, gpointer data);
} PbRunningEvents;

/* The run borrows all of this. */
typedef struct {
    const PbPlan *plan;
    PbGrounds *grounds;
    PbCover *cover;
    PbPeer *requester; /* the one at the start, which the run keeps */
    PbUser *user;
    gboolean has_waited; /* so the requester's account is checked again */
    PbLedger *ledger;
    PbResult *result;
    PbJobStreams *streams;
} PbRunningParts;

PbRunning *pb_running_begin(const PbRunningParts *parts, const PbRuling *ruling,
                            const PbRunningEvents *events, gpointer data);
PbLater *pb_running_get_later(const PbRunning *running);
void pb_running_stop(PbRunning *running, int signal_number);
/* Whether its outcome stands, so that a stop would come too late. */
gboolean pb_running_is_over(const PbRunning *running);

gboolean pb_running_awaits_confirmation(const PbRunning *running);
/* Only while it does. `uid` is who confirms. */
void pb_running_confirm(PbRunning *running, uid_t uid);

/* Only once it has finished. */
void pb_running_free(PbRunning *running);
