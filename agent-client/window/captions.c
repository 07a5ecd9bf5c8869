#include "agent-client/window/captions.h"

#include "agent-client/terminal/changes.h"
#include "agent-client/terminal/view.h"
#include "base/text.h"

#include <glib/gi18n.h>

static const struct {
    const char *name;
    const char *icon;
} STATES[] = {
    [PB_JOB_PENDING] = {N_("Being checked"), "content-loading-symbolic"},
    [PB_JOB_RUNNING] = {N_("Running"), "media-playback-start-symbolic"},
    [PB_JOB_SUCCEEDED] = {N_("Succeeded"), "object-select-symbolic"},
    [PB_JOB_FAILED] = {N_("Failed"), "dialog-warning-symbolic"},
    [PB_JOB_DENIED] = {N_("Denied"), "action-unavailable-symbolic"},
    [PB_JOB_CANCELLED] = {N_("Cancelled"), "media-playback-stop-symbolic"},
    [PB_JOB_TIMED_OUT] = {N_("Timed out"), "alarm-symbolic"},
    [PB_JOB_INTERRUPTED] = {N_("Interrupted"), "dialog-warning-symbolic"},
};

char *pb_captions_tell_request(const PbSnapshot *job)
{
    g_autofree char *user = pb_text_escape(job->requester);
    const guint steps = job->step_count;

    if (job->is_later)
        return g_strdup_printf(_("%s asks to go on with a running plan"), user);
    if (job->is_grant)
        return g_strdup_printf(job->asks ? _("%s asks for a grant") : _("A grant for %s"), user);
    return g_strdup_printf(
        job->asks ? ngettext("%s asks to run %u step", "%s asks to run %u steps", steps)
                  : ngettext("%s asked to run %u step", "%s asked to run %u steps", steps),
        user, steps);
}

char *pb_captions_quote_claim(const char *label, const char *reason)
{
    g_autofree char *both = g_strconcat(label, *label && *reason ? ": " : "", reason, NULL);
    g_autofree char *escaped = pb_text_escape(both);

    /* Translators: quotation marks around what the requester says. */
    return *both ? g_strdup_printf(_("“%s”"), escaped) : NULL;
}

char *pb_captions_name_job(const PbSnapshot *job)
{
    char *claim = job->is_grant ? NULL : pb_captions_quote_claim(job->label, job->reason);

    return claim ? claim : pb_text_printable(job->summary);
}

const char *pb_captions_name_state(const PbSnapshot *job)
{
    if (job->asks)
        return _("Waiting for an answer");
    if (job->awaits_confirmation)
        return _("Waiting to be confirmed");
    if (job->lacks_requester)
        return _("Waiting for its requester");
    if (job->is_in_force)
        return _("In force");
    if (job->is_grant && job->authorized && pb_snapshot_has_ended(job))
        return job->state == PB_JOB_CANCELLED ? _("Revoked") : _("Ended");
    return job->rolled_back ? _("Rolled back") : _(STATES[job->state].name);
}

const char *pb_captions_choose_icon(const PbSnapshot *job)
{
    if (job->asks)
        return "dialog-question-symbolic";
    if (job->awaits_confirmation)
        return "alarm-symbolic";
    if (job->is_in_force)
        return "changes-allow-symbolic";
    return job->rolled_back ? "edit-undo-symbolic" : STATES[job->state].icon;
}

char *pb_captions_tell_time_left(const PbSnapshot *job, gint64 time)
{
    const gint64 whole = job->asks || job->lacks_requester ? job->expires_in
                         : job->awaits_confirmation        ? job->confirm_expires_in
                                                           : job->grant_expires_in;
    const gint64 passed = (g_get_real_time() - time) / G_USEC_PER_SEC;
    g_autofree char *left = pb_view_format_seconds(CLAMP(whole - passed, 0, whole));

    /* Translators: a time, such as "4 min 58 s". */
    return whole > 0 ? g_strdup_printf(_("%s left"), left) : NULL;
}

char *pb_captions_tell_start(const PbSnapshot *job)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autoptr(GDateTime) start = g_date_time_new_from_unix_local(job->created);
    const gboolean is_today =
        g_date_time_get_day_of_year(now) == g_date_time_get_day_of_year(start);

    /* Translators: formats of g_date_time_format(), for today and for another day. */
    return g_date_time_format(start, is_today ? _("%H:%M") : _("%b %-d, %H:%M"));
}

static char *tell_progress(const PbSnapshot *job)
{
    for (guint i = 0; i < job->step_count; i++) {
        g_autofree char *program = job->steps[i].state == PB_STEP_RUNNING
                                       ? g_path_get_basename(job->steps[i].program)
                                       : NULL;
        g_autofree char *quoted = program ? pb_text_quote(program) : NULL;

        if (quoted)
            return g_strdup_printf(_("Step %u of %u: %s"), i + 1, job->step_count, quoted);
    }
    return g_strdup(_("Running…"));
}

static char *tell_authority(const PbSnapshot *job)
{
    if (*job->approver)
        return g_strdup_printf(_("Approved by %s."), job->approver);
    if (*job->granted_by)
        return g_strdup_printf(_("Allowed by a grant of %s."), job->granted_by);
    return g_strdup(g_str_equal(job->authority_name, PB_AUTHORITY_NAMES[PB_AUTHORITY_HUMAN])
                        ? _("Approved in a dialog.")
                        : _("Allowed by policy."));
}

char *pb_captions_tell_situation(const PbSnapshot *job)
{
    if (job->asks && job->dialog == PB_DIALOG_OPEN)
        return g_strdup(_("A dialog asks about this too. The first answer counts."));
    if (job->asks)
        return g_strdup(job->is_later ? _("Part of this plan has already run.")
                                      : _("Nothing has run yet."));
    if (job->awaits_confirmation)
        return g_strdup(_("The changes are rolled back unless they are confirmed in time."));
    if (job->lacks_requester)
        return g_strdup_printf(_("It goes on when %s runs “planctl wait %s”."), job->requester,
                               job->job);
    if (job->error)
        return pb_captions_make_sentence(job->error_message);
    if (job->state == PB_JOB_FAILED)
        return g_strdup_printf(_("The plan ended with status %d."), job->exit_code);
    if (job->state == PB_JOB_PENDING)
        return g_strdup(_("Policy is being checked…"));
    return job->state == PB_JOB_RUNNING && !job->is_grant ? tell_progress(job)
                                                          : tell_authority(job);
}

const char *pb_captions_explain_no_changes(const PbSnapshot *job)
{
    if (!pb_snapshot_has_ended(job))
        return _("Changed files are shown once the job has ended.");
    return pb_view_explain_no_changes(job);
}

char *pb_captions_make_sentence(const char *message)
{
    g_autofree char *printable = pb_text_printable(message);

    printable[0] = g_ascii_toupper(printable[0]);
    return g_strconcat(printable, g_str_has_suffix(printable, ".") ? "" : ".", NULL);
}
