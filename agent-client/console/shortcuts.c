#include "agent-client/console/shortcuts.h"

#include "agent-client/request/grant.h"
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

static gboolean approve_grant(const char *grant, const PbPreview *preview, gpointer access,
                              GError **error)
{
    g_autoptr(PbView) view = pb_view_new_for_stdout();

    pb_view_add_preview(view, preview);
    pb_view_print(view);
    return pb_access_approve(access, grant, preview, error);
}

gboolean pb_shortcuts_give_grant(PbAccess *access, const char *job, guint seconds, GError **error)
{
    const PbGiver giver = {approve_grant, access, pb_interrupt_catch()};
    g_autofree char *grant = pb_grant_give(access->broker, job, seconds, &giver, error);

    if (grant)
        printf(_("Grant %s is given; \"planctl cancel %s\" revokes it.\n"), grant, grant);
    return grant != NULL;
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
