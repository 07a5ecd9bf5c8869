/* planctl audit */
#include "agent-client/audit/journal.h"
#include "agent-client/commands/commands.h"
#include "agent-client/request/options.h"
#include "agent-client/terminal/attend.h"
#include "agent-client/terminal/report.h"
#include "agent-client/terminal/view.h"
#include "base/caller.h"
#include "base/error.h"
#include "base/json.h"
#include "base/lookup.h"
#include "base/text.h"

#include <glib/gi18n.h>
#include <grp.h>
#include <pwd.h>
#include <stdio.h>
#include <unistd.h>

#define FIELD_PREFIX "PLANBROKER_"

typedef struct {
    gboolean json;
    gboolean detailed;
    guint count;
} Printer;

static gint64 get_microseconds(JsonObject *record)
{
    return g_ascii_strtoll(pb_lookup_string(record, "__REALTIME_TIMESTAMP"), NULL, 10);
}

static void add_json_field(JsonObject *record, const char *field, JsonNode *node, gpointer out)
{
    static const char *const NUMBERS[] = {"requester_uid", "requester_pid", "step",
                                          "exit_code",     "question",      NULL};
    const char *value = json_node_get_string(node);
    g_autofree char *name = NULL;
    g_autoptr(JsonNode) list = NULL;
    g_auto(GStrv) paths = NULL;

    if (!g_str_has_prefix(field, FIELD_PREFIX))
        return;
    name = g_ascii_strdown(field + strlen(FIELD_PREFIX), -1);
    list = g_str_equal(name, "argv") ? json_from_string(value, NULL) : NULL;
    paths = g_str_equal(name, "changed") ? g_strsplit(value, "\n", -1) : NULL;
    if (list)
        pb_json_add_node(out, name, list);
    else if (paths)
        pb_json_add_strv(out, name, (const char *const *)paths);
    else if (g_strv_contains(NUMBERS, name))
        pb_json_add_int(out, name, g_ascii_strtoll(value, NULL, 10));
    else
        pb_json_add_string(out, name, value);
}

static void print_json(JsonObject *record, gboolean first)
{
    const gint64 microseconds = get_microseconds(record);
    g_autoptr(GDateTime) second = g_date_time_new_from_unix_utc(microseconds / G_USEC_PER_SEC);
    g_autoptr(GDateTime) time =
        second ? g_date_time_add(second, microseconds % G_USEC_PER_SEC) : NULL;
    g_autofree char *stamp = time ? g_date_time_format_iso8601(time) : NULL;
    g_autoptr(GString) out = g_string_new(first ? "[" : ",\n");

    pb_json_begin_object(out, NULL);
    pb_json_add_string(out, "time", stamp);
    pb_json_add_string(out, "host", pb_lookup_string(record, "_HOSTNAME"));
    pb_json_add_string(out, "message", pb_lookup_string(record, "MESSAGE"));
    json_object_foreach_member(record, add_json_field, out);
    pb_json_end_object(out);
    printf("%s", out->str);
}

static void add_details(PbView *view, JsonObject *record)
{
    static const struct {
        const char *field;
        const char *heading;
    } DETAILS[] = {
        {FIELD_PREFIX "LABEL", N_("Claimed label:")},
        {FIELD_PREFIX "REASON", N_("Claimed reason:")},
        {FIELD_PREFIX "DIGEST", N_("Digest:")},
    };
    g_auto(GStrv) lines = g_strsplit(pb_lookup_string(record, FIELD_PREFIX "PLAN"), "\n", -1);

    for (gsize i = 0; i < G_N_ELEMENTS(DETAILS); i++) {
        const char *value = pb_lookup_string(record, DETAILS[i].field);

        if (*value)
            pb_view_add_line(view, PB_STYLE_PLAIN, "    %s %s", _(DETAILS[i].heading), value);
    }
    for (gsize i = 0; lines[i] && *lines[i]; i++)
        pb_view_add_line(view, PB_STYLE_PLAIN, "    %s", lines[i]);
}

static void print_story(JsonObject *record, gboolean detailed)
{
    g_autofree char *time = pb_report_time(get_microseconds(record) / G_USEC_PER_SEC, "%F %T");
    g_autoptr(PbView) view = pb_view_new_for_stdout();

    pb_view_add_line(view, PB_STYLE_PLAIN, "%s %s %s", time, pb_lookup_string(record, "_HOSTNAME"),
                     pb_lookup_string(record, "MESSAGE"));
    if (detailed && (pb_lookup_is(record, FIELD_PREFIX "EVENT", "requested") ||
                     pb_lookup_is(record, FIELD_PREFIX "EVENT", "filled")))
        add_details(view, record);
    pb_view_print(view);
}

static void print_record(JsonObject *record, gpointer data)
{
    Printer *printer = data;

    if (printer->json)
        print_json(record, printer->count == 0);
    else
        print_story(record, printer->detailed);
    printer->count++;
}

static char *find_uid(const char *user, GError **error)
{
    const struct passwd *account = getpwnam(user);
    g_autofree char *excerpt = pb_text_excerpt(user);

    if (account)
        return g_strdup_printf("%u", account->pw_uid);
    if (g_ascii_string_to_unsigned(user, 10, 0, G_MAXUINT32, NULL, NULL))
        return g_strdup(user);
    pb_fail(error, PB_ERROR_INVALID_REQUEST, _("there is no user %s here; give the uid instead"),
            excerpt);
    return NULL;
}

/* journalctl shows other users an empty journal, which must not read as "nothing happened". */
static gboolean may_read_journal(void)
{
    static const char *const GROUPS[] = {"systemd-journal", "adm", "wheel"};

    for (gsize i = 0; i < G_N_ELEMENTS(GROUPS); i++) {
        const struct group *group = getgrnam(GROUPS[i]);

        if (group && group_member(group->gr_gid))
            return TRUE;
    }
    return pb_caller_get_uid() == 0;
}

static gboolean print_audit(const PbJournalQuery *query, gboolean json, GError **error)
{
    Printer printer = {json, query->job != NULL};
    guint forged = 0;
    const gboolean read = pb_journal_read(query, print_record, &printer, &forged, error);
    g_autofree char *job = query->job ? pb_text_excerpt(query->job) : NULL;

    if (printer.count == 0 && !query->directory && !may_read_journal()) {
        g_clear_error(error);
        return pb_fail(error, PB_ERROR_ACCESS_DENIED,
                       _("you may not read the system's journal; use sudo, or join the group "
                         "systemd-journal"));
    }
    if (forged > 0)
        pb_say(ngettext("left out %u record that the broker's account did not write",
                        "left out %u records that the broker's account did not write", forged),
               forged);
    if (!read)
        return FALSE;
    if (printer.count == 0 && job)
        return pb_fail(error, PB_ERROR_NOT_FOUND, _("the journal has no record of job %s"), job);
    if (json)
        puts(printer.count > 0 ? "]" : "[]");
    else if (printer.count == 0)
        pb_say(_("no records; --since looks further back"));
    return TRUE;
}

int pb_command_audit(int argc, char **argv)
{
    g_autofree char *since = NULL;
    g_autofree char *user = NULL;
    g_autofree char *directory = NULL;
    const GOptionEntry entries[] = {
        {"since", 0, 0, PB_OPTION_TEXT, &since, N_("Begin here, as journalctl writes a time"),
         N_("TIME")},
        {"user", 'u', 0, PB_OPTION_TEXT, &user, N_("Only this requester's jobs"), N_("USER")},
        {"directory", 'D', 0, PB_OPTION_TEXT, &directory, N_("Read the journal files in DIR"),
         N_("DIR")},
        {NULL},
    };
    g_auto(PbOptions) options = {
        .operands = N_("[ID]"),
        .summary = N_("Tells the journal's story of a job, or of the last day's jobs."),
        .examples = N_("  planctl audit k3f9x2ab\n"
                       "  planctl audit --user alice --since '1 week ago'\n"
                       "  planctl audit --directory /var/log/journal/remote --json\n"),
        .entries = entries,
        .max_operands = 1,
        .has_json = TRUE,
    };
    g_autoptr(GError) error = NULL;
    g_autofree char *uid = NULL;
    PbJournalQuery query;

    if (!pb_options_parse(&options, argc, argv, &error))
        return pb_report_error(error);
    if (options.host)
        return pb_attend_remotely(options.host, argv, FALSE);
    uid = user ? find_uid(user, &error) : NULL;
    query = (PbJournalQuery){directory, since, options.words[0], uid};
    if (!since && !directory && !query.job)
        query.since = "-24h";
    return !error && print_audit(&query, options.json, &error) ? 0 : pb_report_error(error);
}
