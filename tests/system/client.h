/* What the tests of planctl's commands share. */
#pragma once

#include "harness.h"

#define PLANCTL(...) PBT_ARGV("planctl", __VA_ARGS__)

/* A script that prints "before", stays until pbt_open_gate(), and prints "after". */
#define GATE_WAIT "until [ -e " PBT_SCRATCH "/gate-is-open ]; do sleep 0.02; done"
#define GATED "echo before; " GATE_WAIT "; echo after"

/* Waits until a planctl says which command approves its job, and returns the job. */
char *expect_pending(PbtProcess *planctl);

/* The user's newest job, and a job's result as root sees it now or once it has ended. */
char *newest_job(const char *user);
JsonObject *result_of(const char *job);
JsonObject *outcome_of(const char *job);
void assert_state(const char *job, const char *state);

/* Starts sshd, and gives `user` a host "far" in ~/.ssh/config that logs in as `remote_user`. */
void set_up_ssh(const char *user, const char *remote_user);
