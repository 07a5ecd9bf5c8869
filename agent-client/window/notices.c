#include "agent-client/window/notices.h"

#include "agent-client/window/captions.h"

#include <glib/gi18n.h>

struct PbNotices {
    GApplication *application;
    GHashTable *told;  /* the id of each question that the person has been told of */
    GHashTable *shown; /* of those, the ones whose notification is still up */
};

static GHashTable *new_set(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

PbNotices *pb_notices_new(GApplication *application)
{
    const PbNotices notices = {application, new_set(), new_set()};

    return g_memdup2(&notices, sizeof notices);
}

static void withdraw(const PbNotices *notices, const char *id)
{
    if (g_hash_table_remove(notices->shown, id))
        g_application_withdraw_notification(notices->application, id);
}

/* Takes `told`, and withdraws what it lacks. */
static void replace(PbNotices *notices, GHashTable *told)
{
    g_autofree gpointer *ids = g_hash_table_get_keys_as_array(notices->told, NULL);

    for (gsize i = 0; ids[i]; i++) {
        if (!told || !g_hash_table_contains(told, ids[i]))
            withdraw(notices, ids[i]);
    }
    g_hash_table_unref(notices->told);
    notices->told = told;
}

void pb_notices_free(PbNotices *notices)
{
    replace(notices, NULL);
    g_hash_table_unref(notices->shown);
    g_free(notices);
}

/* Some notification daemons read markup and others do not, so there is nothing for either to read.
 */
static char *write_body(const PbSnapshot *job)
{
    g_autofree char *claim = pb_captions_quote_claim(job->label, job->reason);
    g_autofree char *summary = pb_captions_name_job(job);
    GString *body = g_string_new(summary);

    if (claim)
        g_string_printf(body, _("Claimed: %s"), claim);
    g_string_replace(body, "&", "\\x26", 0);
    g_string_replace(body, "<", "\\x3c", 0);
    return g_string_free(body, FALSE);
}

/* It is urgent, because it stands in for a dialog, and the question runs out within minutes. */
static void send_notice(const PbNotices *notices, const char *id, const PbSnapshot *job)
{
    g_autofree char *title = pb_captions_tell_request(job);
    g_autofree char *body = write_body(job);
    g_autoptr(GNotification) notice = g_notification_new(title);
    g_autoptr(GIcon) icon =
        g_themed_icon_new(g_application_get_application_id(notices->application));

    g_notification_set_body(notice, body);
    g_notification_set_icon(notice, icon);
    g_notification_set_priority(notice, G_NOTIFICATION_PRIORITY_URGENT);
    g_notification_set_default_action_and_target(notice, "app.open-job", "s", job->job);
    g_application_send_notification(notices->application, id, notice);
    g_hash_table_add(notices->shown, g_strdup(id));
}

void pb_notices_update(PbNotices *notices, const PbSurvey *survey, const char *in_view)
{
    const GPtrArray *waiting = survey->shelves[PB_SHELF_WAITING];
    GHashTable *told = new_set();
    /* An answer may itself raise a question, which the window then takes up. */
    const gboolean is_answering =
        g_application_get_is_busy(notices->application) || survey->predates_answer;

    for (guint i = 0; i < waiting->len; i++) {
        const PbSnapshot *job = waiting->pdata[i];
        g_autofree char *id = g_strdup_printf("%s-%u", job->job, job->question);
        const gboolean is_new = !g_hash_table_contains(notices->told, id);

        if (job->dialog == PB_DIALOG_OPEN || (is_new && is_answering))
            continue;
        if (g_strcmp0(job->job, in_view) == 0)
            withdraw(notices, id);
        else if (is_new)
            send_notice(notices, id, job);
        g_hash_table_add(told, g_steal_pointer(&id));
    }
    replace(notices, told);
}
