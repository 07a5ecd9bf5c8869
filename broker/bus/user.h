/* What each user has of what all users share. */
#pragma once

#include "config/config.h"

#include <sys/types.h>

enum {
    PB_REFUSALS_BEFORE_PAUSE = 3,
};

typedef struct {
    uid_t uid;
    guint calls;        /* not answered yet */
    guint unfinished;   /* jobs and checks */
    guint pending;      /* jobs that wait for a person */
    guint listeners;    /* streams that still get a job's output */
    gsize unread_bytes; /* in replies that may still lie in the bus daemon */
    guint unread_fds;

    GThreadPool *threads;
    gint64 refusals[PB_REFUSALS_BEFORE_PAUSE]; /* when, newest first */
    gint64 audit_minute;
    guint64 audit_bytes;
} PbUser;

/* It lives as long as the daemon. */
PbUser *pb_user_get(uid_t uid);

/* A place for one unfinished job or check, or Busy. */
gboolean pb_user_take_place(PbUser *user, const PbConfig *config, GError **error);
void pb_user_leave_place(PbUser *user);

/* Whether a job may begin to wait for a person, or Busy. */
gboolean pb_user_may_ask(const PbUser *user, const PbConfig *config, GError **error);
void pb_user_count_refusal(PbUser *user);

/* Records about requests that do not run cost their sender nothing, so they are rationed. */
gboolean pb_user_has_audit_room(PbUser *user, const PbConfig *config);
void pb_user_charge_audit(PbUser *user, gsize bytes);
void pb_user_refund_audit(PbUser *user, gsize bytes);

/* Runs `work` off the main loop and then `done` on it. Work that hangs holds up only this user. */
void pb_user_run_in_thread(PbUser *user, GSourceOnceFunc work, GSourceOnceFunc done, gpointer data);
