#include "bus/user.h"

#include "base/error.h"
#include "base/pool.h"
#include "bus/activity.h"

#include <string.h>

enum {
    THREADS_PER_USER = 2,
    LISTENERS_PER_JOB = 4, /* two streams, and as many again for jobs that have ended */
    REFUSALS_BEFORE_PAUSE = 3,
};

struct PbUser {
    uid_t uid;
    guint unfinished; /* jobs and checks */
    guint held[PB_HOLDING_KINDS];
    PbPool *threads;
    gint64 refusals[REFUSALS_BEFORE_PAUSE]; /* when, newest first */
    gint64 audit_minute;
    guint64 audit_bytes;
};

static GHashTable *users;
static guint unfinished;
static guint listeners;

PbUser *pb_user_get(uid_t uid)
{
    if (!users)
        users = g_hash_table_new(g_int_hash, g_int_equal);

    PbUser *user = g_hash_table_lookup(users, &uid);
    if (!user) {
        user = g_new0(PbUser, 1);
        user->uid = uid;
        g_hash_table_insert(users, &user->uid, user);
    }
    return user;
}

uid_t pb_user_get_uid(const PbUser *user)
{
    return user->uid;
}

void pb_user_hold(PbUser *user, PbHolding what)
{
    user->held[what]++;
    listeners += what == PB_HOLDING_LISTENER;
    pb_activity_hold();
}

void pb_user_release(PbUser *user, PbHolding what)
{
    user->held[what]--;
    listeners -= what == PB_HOLDING_LISTENER;
    pb_activity_release();
}

guint pb_user_count_held(const PbUser *user, PbHolding what)
{
    return user->held[what];
}

gboolean pb_user_take_place(PbUser *user, const PbConfig *config, GError **error)
{
    if (user->unfinished >= config->jobs_per_user)
        return pb_fail(error, PB_ERROR_BUSY,
                       "you have %u unfinished jobs and checks; wait for one, or cancel one",
                       user->unfinished);
    if (user->held[PB_HOLDING_LISTENER] >= LISTENERS_PER_JOB * config->jobs_per_user)
        return pb_fail(error, PB_ERROR_BUSY,
                       "you have %u output streams unread; read or close them",
                       user->held[PB_HOLDING_LISTENER]);
    if (unfinished >= config->jobs)
        return pb_fail(error, PB_ERROR_BUSY,
                       "the broker has %u unfinished jobs and checks; try again later", unfinished);
    user->unfinished++;
    unfinished++;
    pb_activity_hold();
    return TRUE;
}

void pb_user_leave_place(PbUser *user)
{
    user->unfinished--;
    unfinished--;
    pb_activity_release();
}

gboolean pb_user_any_has_work(void)
{
    return unfinished > 0 || listeners > 0;
}

gboolean pb_user_may_ask(const PbUser *user, const PbConfig *config, GError **error)
{
    const gint64 oldest = user->refusals[REFUSALS_BEFORE_PAUSE - 1];
    const gint64 pause = user->refusals[0] + G_TIME_SPAN_MINUTE - g_get_monotonic_time();

    if (oldest != 0 && user->refusals[0] - oldest <= G_TIME_SPAN_MINUTE && pause > 0)
        return pb_fail(error, PB_ERROR_BUSY,
                       "a person refused %d of your plans within a minute, so nobody is asked for "
                       "%d more seconds; change course instead of sending the plan again",
                       REFUSALS_BEFORE_PAUSE, (int)(pause / G_TIME_SPAN_SECOND) + 1);
    return user->held[PB_HOLDING_QUESTION] < config->pending_per_user ||
           pb_fail(error, PB_ERROR_BUSY,
                   "%u of your jobs already wait for a person; wait for an answer, or cancel one",
                   user->held[PB_HOLDING_QUESTION]);
}

void pb_user_count_refusal(PbUser *user)
{
    memmove(user->refusals + 1, user->refusals, sizeof user->refusals - sizeof user->refusals[0]);
    user->refusals[0] = g_get_monotonic_time();
}

gboolean pb_user_has_audit_room(PbUser *user, const PbConfig *config)
{
    const gint64 now = g_get_monotonic_time();

    if (user->audit_minute == 0 || now - user->audit_minute > G_TIME_SPAN_MINUTE) {
        user->audit_minute = now;
        user->audit_bytes = 0;
    }
    return user->audit_bytes < config->audit_bytes_per_minute;
}

void pb_user_charge_audit(PbUser *user, gsize bytes)
{
    user->audit_bytes += bytes;
}

void pb_user_refund_audit(PbUser *user, gsize bytes)
{
    user->audit_bytes -= MIN(bytes, user->audit_bytes);
}

void pb_user_run_in_thread(PbUser *user, GSourceOnceFunc work, GSourceOnceFunc done, gpointer data)
{
    if (!user->threads)
        user->threads = pb_pool_new(THREADS_PER_USER);
    pb_pool_run(user->threads, work, done, data);
}
