/* A job's result, as it was at one moment. Plain data, whose strings belong to `json` and are empty
 * where the broker gave none. A word that this release does not know is kept in the `_name` beside
 * its enum, and a job in such a state has ended. */
#pragma once

#include "base/error.h"

#include <json-glib/json-glib.h>

typedef struct {
    const char *item;
    const char *error;
} PbFailedItem;

typedef struct {
    int number;
    const char *program; /* or the operation of a step that has none */
    GStrv filled;        /* a template's words, as it last started; otherwise NULL */
    int runs;
    PbStepState state;
    const char *state_name;
    int exit_code;
    int signal;
    gint64 duration_ms;
    int leftovers;
    const char *limit_hit;
    const char *error;
    const char *missed_terminal; /* the program that wanted one */
    const char *instead;         /* then: how to do without one */
    PbFailedItem *failed_items;  /* ends with one whose `item` is NULL */
} PbStepSnapshot;

typedef struct {
    guint64 bytes;
    guint64 gap_from; /* the part that the broker dropped; both 0 for none */
    guint64 gap_to;
} PbStreamSnapshot;

typedef struct {
    JsonObject *json;
    const char *job;
    const char *digest;
    const char *requester;
    const char *label; /* these two are the requester's claims */
    const char *reason;
    const char *summary;
    gint64 created;
    PbJobState state;
    const char *state_name;
    int exit_code; /* once it has ended */

    gboolean asks;            /* it waits for a person */
    guint question;           /* the number of the one that is open, or 0; a pending job has 1 */
    gboolean is_later;        /* that question came while it runs */
    gboolean lacks_requester; /* it cannot go on, or ask, until a client of its user attaches */
    gboolean may_ask_again;
    guint dialog_approved; /* the last question that was approved in a dialog, or 0 */
    PbDialogState dialog;
    gint64 expires_in;
    gboolean authorized;
    const char *authority_name;
    const char *approver;
    const char *grant; /* that covered it, or that it is */
    const char *granted_by;

    gboolean is_grant;
    gboolean is_in_force;
    gint64 grant_expires_in;

    gboolean needs_confirmation; /* now or later */
    gboolean awaits_confirmation;
    gint64 confirm_expires_in;
    GStrv changed;
    gboolean can_be_undone;
    gboolean rolled_back;
    GStrv not_undone; /* then: sentences on what stays */

    PbError error; /* why the broker ended it */
    const char *error_name;
    const char *error_message;

    PbStepSnapshot *steps;
    guint step_count;
    PbStreamSnapshot streams[PB_STREAM_COUNT];
    guint suspension;       /* its number while a step on a terminal is stopped, or 0 */
    gboolean joined_output; /* the steps' standard error went into their standard output */
} PbSnapshot;

PbSnapshot *pb_snapshot_new(JsonObject *result);
PbSnapshot *pb_snapshot_parse(const char *json, GError **error);
void pb_snapshot_free(PbSnapshot *snapshot);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PbSnapshot, pb_snapshot_free)

gboolean pb_snapshot_has_ended(const PbSnapshot *snapshot);
