#include "job/grants.h"

#include "base/clock.h"
#include "job/registry.h"
#include "plan/bound/scope.h"

struct PbGrant {
    const PbPlan *plan;
    PbGrantName name;
    PbPeer *holder; /* NULL unless it is attached */
    GSource *departure;
    gint64 end;
    guint timer;
    PbGrantEnded ended;
    gpointer data;
};

struct PbCover {
    const PbGrounds *grounds;
    const PbCoverEvents *events;
    gpointer data;
    GPtrArray *grants; /* those of them that are still in force */
    guint grace_timer;
};

static GQueue grants; /* newest first */
static GQueue covers;

static uid_t get_uid(const PbPlan *plan)
{
    return pb_plan_get_requester(plan)->uid;
}

/* Its timer may come late, and the bus may not yet have told of the holder's end. */
static gboolean is_in_force(const PbGrant *grant)
{
    return pb_clock_now() < grant->end && !(grant->holder && pb_peer_is_gone(grant->holder));
}

static gboolean covers_plan(const PbGrant *grant, const PbPlan *plan, const PbPolicy *policy)
{
    gboolean covered = get_uid(plan) == get_uid(grant->plan) && !pb_plan_get_grant(plan) &&
                       policy->decision != PB_DECISION_DENY;

    for (guint i = 0; covered && i < pb_plan_count_steps(plan); i++)
        covered = policy->steps[i].decision == PB_DECISION_ALLOW ||
                  pb_scope_has_step(grant->plan, pb_plan_get_step(plan, i));
    for (guint i = 0; covered && i < pb_plan_count_files(plan); i++)
        covered = policy->files[i].decision == PB_DECISION_ALLOW ||
                  pb_scope_has_account(grant->plan, pb_plan_get_file(plan, i)->account);
    for (guint i = 0; covered && i < pb_plan_count_restores(plan); i++)
        covered = policy->restores[i].decision == PB_DECISION_ALLOW ||
                  pb_scope_has_account(grant->plan, pb_plan_get_restore(plan, i)->account);
    return covered && is_in_force(grant);
}

/* `whole` may be NULL. */
static PbGrant *find(const PbPlan *plan, const PbPolicy *policy, const PbGrounds *whole)
{
    for (const GList *link = grants.head; link; link = link->next) {
        if (covers_plan(link->data, plan, policy) &&
            (!whole || covers_plan(link->data, whole->plan, whole->policy)))
            return link->data;
    }
    return NULL;
}

const PbGrantName *pb_grants_find(const PbPlan *plan, const PbPolicy *policy)
{
    const PbGrant *grant = find(plan, policy, NULL);

    return grant ? &grant->name : NULL;
}

const PbPlan *pb_grants_find_nearest(const PbPlan *plan, const PbPolicy *policy)
{
    const PbGrant *nearest = find(plan, policy, NULL);

    for (const GList *link = grants.head; link && !nearest; link = link->next) {
        const PbGrant *grant = link->data;

        if (get_uid(grant->plan) == get_uid(plan) && is_in_force(grant))
            nearest = grant;
    }
    return nearest ? nearest->plan : NULL;
}

GPtrArray *pb_grants_list(void)
{
    GPtrArray *names = g_ptr_array_new();

    for (const GList *link = grants.tail; link; link = link->prev) {
        if (is_in_force(link->data))
            g_ptr_array_add(names, &((PbGrant *)link->data)->name);
    }
    return names;
}

/* A grant's life. No event frees a cover before the main loop goes on. */

static void on_grace_over(gpointer data)
{
    PbCover *cover = data;

    cover->grace_timer = 0;
    cover->events->withdrawn(&(PbFault){PB_ERROR_TIMED_OUT, PB_GRANT_OUTLASTED}, cover->data);
}

/* Without a `revocation`, its jobs get their time of grace. */
static void retire(PbGrant *grant, const PbFault *revocation)
{
    const gint64 now = pb_clock_now();
    const gint64 grace = (gint64)pb_registry_get_config()->grace_seconds * G_TIME_SPAN_SECOND;

    g_queue_remove(&grants, grant);
    for (const GList *link = covers.head; link; link = link->next) {
        PbCover *cover = link->data;

        if (!g_ptr_array_remove(cover->grants, grant))
            continue;
        if (revocation)
            cover->events->withdrawn(revocation, cover->data);
        else if (!cover->grace_timer)
            cover->grace_timer = pb_clock_add_timer(now + grace, on_grace_over, cover);
    }
    if (grant->departure)
        g_source_destroy(grant->departure);
    g_clear_pointer(&grant->departure, g_source_unref);
    g_source_remove(grant->timer);
    g_free(grant);
}

static void lapse(PbGrant *grant, const PbFault *fault)
{
    const PbGrantEnded ended = grant->ended;
    gpointer data = grant->data;

    retire(grant, NULL);
    ended(fault, data);
}

static void on_time_up(gpointer grant)
{
    lapse(grant, NULL);
}

static gboolean on_holder_left(GCancellable *presence, gpointer grant)
{
    lapse(grant, NULL);
    return G_SOURCE_REMOVE;
}

PbGrant *pb_grant_begin(const PbPlan *plan, const PbGrantName *name, PbPeer *holder,
                        PbGrantEnded ended, gpointer data)
{
    const PbGrantTerms *terms = pb_plan_get_grant(plan);
    PbGrant *grant = g_new(PbGrant, 1);

    *grant = (PbGrant){plan, *name, .end = pb_clock_in(terms->seconds), .ended = ended, data};
    grant->timer = pb_clock_add_timer(grant->end, on_time_up, grant);
    if (terms->attached) {
        grant->holder = holder;
        grant->departure = g_cancellable_source_new(pb_peer_get_presence(holder));
        g_source_set_callback(grant->departure, G_SOURCE_FUNC(on_holder_left), grant, NULL);
        g_source_attach(grant->departure, NULL);
    }
    g_queue_push_head(&grants, grant);
    for (const GList *link = covers.head; link; link = link->next) {
        const PbCover *cover = link->data;

        if (get_uid(cover->grounds->plan) == get_uid(plan))
            cover->events->offered(cover->data);
    }
    return grant;
}

void pb_grant_revoke(PbGrant *grant)
{
    g_autofree char *message = g_strdup_printf(
        "grant %s, under which it ran, was revoked; ask why before you send the plan again",
        grant->name.job);

    retire(grant, &(PbFault){PB_ERROR_CANCELLED, message});
}

gint64 pb_grant_get_end(const PbGrant *grant)
{
    return grant->end;
}

void pb_grants_interrupt(void)
{
    while (grants.head)
        lapse(grants.head->data, &(PbFault){PB_ERROR_INTERRUPTED, PB_GRANT_INTERRUPTED});
}

/* A job's cover. */

PbCover *pb_cover_new(const PbGrounds *grounds, const PbCoverEvents *events, gpointer data)
{
    PbCover *cover = g_new(PbCover, 1);

    *cover = (PbCover){grounds, events, data, g_ptr_array_new()};
    g_queue_push_tail(&covers, cover);
    return cover;
}

void pb_cover_free(PbCover *cover)
{
    g_queue_remove(&covers, cover);
    g_clear_handle_id(&cover->grace_timer, g_source_remove);
    g_ptr_array_unref(cover->grants);
    g_free(cover);
}

const PbGrantName *pb_cover_claim(PbCover *cover, const PbPlan *checked, const PbPolicy *policy)
{
    PbGrant *grant = find(checked, policy, cover->grounds);

    if (grant && !g_ptr_array_find(cover->grants, grant, NULL))
        g_ptr_array_add(cover->grants, grant);
    return grant ? &grant->name : NULL;
}

guint pb_cover_limit_seconds(const PbCover *cover, guint seconds)
{
    const guint grace = (guint)pb_registry_get_config()->grace_seconds;

    if (cover->grace_timer)
        seconds = MIN(seconds, grace);
    for (guint i = 0; i < cover->grants->len; i++) {
        const guint left = pb_clock_count_seconds_until(pb_grant_get_end(cover->grants->pdata[i]));

        seconds = MIN(seconds, left + grace);
    }
    return seconds;
}
