/* What the tests of planctl's commands share. */
#pragma once

#include "harness.h"

#define PLANCTL(...) PBT_ARGV("planctl", __VA_ARGS__)

/* A script that prints "before", stays until pbt_open_gate(), and prints "after". */
#define GATE_WAIT "until [ -e " PBT_SCRATCH "/gate-is-open ]; do sleep 0.02; done"
#define GATED "echo before; " GATE_WAIT "; echo after"

/* Waits until a planctl says which command approves its job, and returns the last such job. */
char *expect_pending(PbtProcess *planctl);

/* The user's newest job, and a job's result as root sees it now or once it has ended. */
char *newest_job(const char *user);
JsonObject *result_of(const char *job);
JsonObject *outcome_of(const char *job);
void assert_state(const char *job, const char *state);
/* Whether the later question with that number is open. The job must not have ended. */
gboolean has_question(PbtClient *client, const char *job, int number);

/* What the broker would decide of a request. */
#define assert_decision(user, request, decision)                                                   \
    assert_decision_at(G_STRLOC, user, request, decision)
void assert_decision_at(const char *place, const char *user, const char *request,
                        const char *decision);

/* Has the client ask for a grant with these members, and root approve it. Returns its job. */
char *give_grant(PbtClient *client, const char *terms);
void wait_until_in_force(const char *grant);

#define QUESTION "[y/N] "
/* Starts "planctl approve", types the user's password, and returns once it waits for plans. */
PbtProcess *open_session(const char *user);
/* Waits for the console's question about the job, and types the line. */
void answer_at(PbtProcess *console, const char *job, const char *line);
guint count_password_prompts(PbtProcess *terminal);
/* For a console on another host, whose terminal discards input as its echo goes off. */
void type_admins_password_far(PbtProcess *console);

/* Starts sshd, and gives `user` a host "far" in ~/.ssh/config that logs in as `remote_user`. */
void set_up_ssh(const char *user, const char *remote_user);
