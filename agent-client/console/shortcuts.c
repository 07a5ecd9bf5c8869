#include "agent-client/console/shortcuts.h"

#include "agent-client/connection/follow.h"
#include "agent-client/terminal/interrupt.h"
#include "agent-client/terminal/rule.h"
#include "base/lookup.h"
#include "plan/language/bounds.h"

#include <glib/gi18n.h>
#include <stdio.h>

enum {
    MAX_JOBS_LOOKED_AT = 100,
};

void pb_shortcuts_explain_grant(PbView *view, const PbPreview *preview)
{
    g_auto(GStrv) users = pb_lookup_strings(preview->json, "users");
    g_autofree char *list = g_strjoinv(", ", users);

    /* A broker that does not name them has no grants. */
    if (!users[0] || preview->is_grant)
        return;
    pb_view_add_line(view, PB_STYLE_PLAIN,
                     _("g [TIME] also lets %s run any plain step as %s, unasked, for %d min."),
                     preview->requester, list, PB_DEFAULT_GRANT_SECONDS / 60);
    if (g_strv_contains((const char *const *)users, "root"))
        pb_view_add_line(view, PB_STYLE_PLAIN, "  %s",
                         _("Such a grant is root, and root can make itself permanent."));
}

static guint hear_until_in_force(const PbSnapshot *grant, gpointer unused)
{
    return grant->is_in_force ? PB_FOLLOW_STOP : PB_FOLLOW_ON;
}

static gboolean approve_grant(PbAccess *access, const char *grant, GError **error)
{
    g_autoptr(PbPreview) preview = pb_broker_describe(access->broker, grant, error);
    g_autoptr(PbView) view = pb_view_new_for_stdout();

    if (!preview)
        return FALSE;
    pb_view_add_preview(view, preview);
    pb_view_print(view);
    return pb_access_approve(access, grant, preview, error);
}

gboolean pb_shortcuts_give_grant(PbAccess *access, const char *job, guint seconds, GError **error)
{
    PbConnection *broker = access->broker;
    const PbFollower follower = {hear_until_in_force, .cancellable = pb_interrupt_catch()};
    g_autofree char *grant = pb_broker_offer_grant(broker, job, seconds, error);
    g_autoptr(PbSnapshot) offered = grant ? pb_broker_read_job(broker, grant, error) : NULL;
    g_autoptr(PbSnapshot) result = NULL;

    if (offered && (pb_snapshot_has_ended(offered) || approve_grant(access, grant, error)))
        result = pb_follow_job(broker, grant, &follower, error);
    if (result && result->error)
        return pb_fail(error, result->error, "%s", result->error_message);
    if (result)
        printf(_("Grant %s is given; \"planctl cancel %s\" revokes it.\n"), grant, grant);
    else if (grant)
        pb_broker_cancel(broker, grant, NULL);
    return result != NULL;
}

static gboolean was_approved_before(PbConnection *broker, const PbSnapshot *job)
{
    g_auto(GStrv) jobs = pb_broker_list_jobs(broker, NULL);
    const guint count = jobs ? g_strv_length(jobs) : 0;

    for (guint i = count; i-- > count - MIN(count, MAX_JOBS_LOOKED_AT);) {
        g_autoptr(PbSnapshot) other = pb_broker_read_job(broker, jobs[i], NULL);

        if (other && !g_str_equal(other->job, job->job) &&
            g_str_equal(other->digest, job->digest) &&
            g_str_equal(other->requester, job->requester) &&
            g_str_equal(other->authority_name, PB_AUTHORITY_NAMES[PB_AUTHORITY_HUMAN]))
            return TRUE;
    }
    return FALSE;
}

void pb_shortcuts_suggest_rule(PbConnection *broker, const PbSnapshot *job,
                               const PbPreview *preview)
{
    g_auto(GStrv) gaps = pb_rule_list_gaps(preview);
    g_autofree char *rule = pb_rule_write(preview, job->job);
    g_autofree char *path = pb_rule_make_path(job->job);

    if (rule && !gaps[0] && !job->is_later && was_approved_before(broker, job))
        printf(_("This plan has been approved before. To allow it for good:\n"
                 "  sudo planctl rule %s | sudo tee %s\n"),
               job->job, path);
}
