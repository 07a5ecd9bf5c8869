#include "agent-client/terminal/changes.h"

#include "agent-client/terminal/report.h"
#include "base/lookup.h"
#include "base/text.h"

#include <glib/gi18n.h>

#define ROW_FORMAT "%-16s  %-8s  %-10s  %-14s  %-11s  %s"

enum {
    MAX_LISTED_FILES = 3,
    MAX_REASON_CHARACTERS = 60,
};

static void add_hunks(PbView *view, const char *hunks)
{
    g_auto(GStrv) lines = g_strsplit(hunks, "\n", -1);

    for (gsize i = 0; lines[i] && lines[i][0]; i++)
        pb_view_add_verbatim(view,
                             lines[i][0] == '-'   ? PB_STYLE_DANGER
                             : lines[i][0] == '+' ? PB_STYLE_GOOD
                             : lines[i][0] == '@' ? PB_STYLE_USER
                                                  : PB_STYLE_PLAIN,
                             lines[i]);
}

/* Takes `line`. */
static void add_heading(PbView *view, char *line)
{
    pb_view_add_verbatim(view, PB_STYLE_HEADING, line);
    g_free(line);
}

static void add_file(PbView *view, JsonObject *file)
{
    g_autofree char *path = pb_text_quote(pb_lookup_string(file, "path"));

    add_heading(view, g_strdup_printf("%s (%s)", path, pb_lookup_string(file, "summary")));
    if (!*pb_lookup_string(file, "diff"))
        return;
    add_heading(view,
                g_strconcat("--- ", pb_lookup_object(file, "before") ? path : "/dev/null", NULL));
    add_heading(view,
                g_strconcat("+++ ", pb_lookup_object(file, "after") ? path : "/dev/null", NULL));
    add_hunks(view, pb_lookup_string(file, "diff"));
}

const char *pb_view_explain_no_changes(const PbSnapshot *result)
{
    if (result->changed[0])
        return _("The job changed files, but its copies are not kept.");
    return result->rolled_back ? _("The job was rolled back, so no kept file differs.")
                               : _("No file that the broker kept has changed.");
}

void pb_view_add_changes(PbView *view, JsonObject *changes, const PbSnapshot *result)
{
    g_autoptr(GPtrArray) files = pb_lookup_objects(changes, "files");
    g_auto(GStrv) caveats = pb_lookup_strings(changes, "caveats");
    const int left_out = (int)pb_lookup_int(changes, "files_left_out", 0);

    for (guint i = 0; i < files->len; i++)
        add_file(view, files->pdata[i]);
    if (left_out > 0)
        pb_view_add_line(view, PB_STYLE_PLAIN, _("... and %d more files"), left_out);
    if (files->len == 0 && !caveats[0])
        pb_view_add_line(view, PB_STYLE_PLAIN, "%s", pb_view_explain_no_changes(result));
    for (gsize i = 0; caveats[i]; i++)
        pb_view_add_line(view, PB_STYLE_WARNING, "! %s", caveats[i]);
    if (!pb_snapshot_has_ended(result))
        pb_view_add_line(view, PB_STYLE_WARNING, "! %s", _("The job has not ended yet."));
}

static char *name_authority(JsonObject *job)
{
    const char *authority = pb_lookup_string(job, "authorized_by");

    if (*pb_lookup_string(job, "approver") && *authority)
        return g_strdup(pb_lookup_string(job, "approver"));
    if (g_str_equal(authority, "grant"))
        return g_strdup_printf(_("grant of %s"), pb_lookup_string(job, "granted_by"));
    return g_strdup(g_str_equal(authority, "human") ? _("dialog") : *authority ? authority : "-");
}

/* The reason is the requester's claim, so it stands in quotes and cannot pass for the files. */
static void append_purpose(GString *out, JsonObject *job)
{
    const char *reason = pb_lookup_string(job, "reason");
    const char *text = *reason ? reason : pb_lookup_string(job, "summary");
    g_autofree char *start =
        g_utf8_substring(text, 0, MIN(g_utf8_strlen(text, -1), MAX_REASON_CHARACTERS));

    if (*reason)
        pb_text_append_word(out, start, PB_TEXT_PLAIN);
    else
        g_string_append(out, start);
    g_string_append(out, g_str_equal(start, text) ? "" : "...");
}

static void append_files(GString *out, JsonObject *changes)
{
    g_auto(GStrv) files = pb_lookup_strings(changes, "files");
    const guint count = g_strv_length(files) + (guint)pb_lookup_int(changes, "files_left_out", 0);

    if (pb_lookup_is_true(changes, "rolled_back", FALSE))
        g_string_append(out, files[0] ? _("  rolled back in part;") : _("  rolled back"));
    for (guint i = 0; files[i] && i < MAX_LISTED_FILES; i++)
        pb_text_append_word(g_string_append(out, i == 0 ? _("  changed: ") : " "), files[i],
                            PB_TEXT_PLAIN);
    if (count > MAX_LISTED_FILES)
        g_string_append_printf(out, _(" and %u more"), count - MAX_LISTED_FILES);
}

static void add_job(PbView *view, JsonObject *job)
{
    g_autofree char *when = pb_report_time(pb_lookup_int(job, "created", 0), "%Y-%m-%d %H:%M");
    g_autofree char *authority = name_authority(job);
    g_autoptr(GString) rest = g_string_new(NULL);

    append_purpose(rest, job);
    append_files(rest, pb_lookup_object(job, "changes"));

    g_autofree char *line = g_strdup_printf(ROW_FORMAT, when, pb_lookup_string(job, "job"),
                                            pb_lookup_string(job, "requester"), authority,
                                            pb_lookup_string(job, "state"), rest->str);
    pb_view_add_verbatim(view, PB_STYLE_PLAIN, line);
}

void pb_view_add_history(PbView *view, JsonObject *history)
{
    g_autoptr(GPtrArray) jobs = pb_lookup_objects(history, "jobs");

    add_heading(view,
                g_strdup_printf(ROW_FORMAT, _("WHEN"), _("JOB"), _("ASKED BY"), _("ALLOWED BY"),
                                _("OUTCOME"), _("REASON OR PLAN, AND FILES")));
    for (guint i = jobs->len; i-- > 0;)
        add_job(view, jobs->pdata[i]);
}
