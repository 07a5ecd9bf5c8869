/* What each user has of what all users share. */
#pragma once

#include "config/config.h"

#include <sys/types.h>

typedef struct PbUser PbUser;

/* Each of these keeps the daemon up. */
typedef enum {
    PB_HOLDING_CALL,     /* not answered yet */
    PB_HOLDING_QUESTION, /* a job that waits for a person */
    PB_HOLDING_LISTENER, /* a stream that still gets a job's output */
    PB_HOLDING_KINDS,
} PbHolding;

/* It lives as long as the daemon. */
PbUser *pb_user_get(uid_t uid);
uid_t pb_user_get_uid(const PbUser *user);

void pb_user_hold(PbUser *user, PbHolding what);
void pb_user_release(PbUser *user, PbHolding what);
guint pb_user_count_held(const PbUser *user, PbHolding what);

/* A place for one unfinished job or check, or Busy. */
gboolean pb_user_take_place(PbUser *user, const PbConfig *config, GError **error);
void pb_user_leave_place(PbUser *user);

/* Whether any place is taken, or any stream still gets output. */
gboolean pb_user_any_has_work(void);

/* Whether a job may begin to wait for a person, or Busy. */
gboolean pb_user_may_ask(const PbUser *user, const PbConfig *config, GError **error);
void pb_user_count_refusal(PbUser *user);

/* Records about requests that do not run cost their sender nothing, so they are rationed. */
gboolean pb_user_has_audit_room(PbUser *user, const PbConfig *config);
void pb_user_charge_audit(PbUser *user, gsize bytes);
void pb_user_refund_audit(PbUser *user, gsize bytes);

/* Runs `work` off the main loop and then `done` on it. Work that hangs holds up only this user. */
void pb_user_run_in_thread(PbUser *user, GSourceOnceFunc work, GSourceOnceFunc done, gpointer data);
