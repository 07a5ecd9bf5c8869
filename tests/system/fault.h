/* What the tests of crashes and faults share. */
#pragma once

#include "harness.h"

#define MARK_PATH PBT_SCRATCH "/mark"
#define MARK AS_ROOT(RUN("'touch','" MARK_PATH "'"))

/* Waits until no step, step helper or escalator of a step is left. */
void pbt_wait_for_no_step(void);

/* Waits for the job's end. Its result matches the pattern, the journal's last record of it has the
 * same state, and it has left no process. */
#define pbt_assert_aftermath(client, job, pattern)                                                 \
    pbt_assert_aftermath_at(G_STRLOC, client, job, pattern)
void pbt_assert_aftermath_at(const char *place, PbtClient *client, const char *job,
                             const char *pattern);

/* Whatever went wrong has done no lasting harm: a new plan runs as root. */
void pbt_assert_broker_works(void);

/* Sends the signal, named as for kill(1), to the unit's main process. */
void pbt_signal_unit(const char *unit, const char *signal_name);

/* Holds the daemon and its children under strace with that option, until the result is freed. */
PbtProcess *pbt_tamper_with_daemon(const char *injection);
