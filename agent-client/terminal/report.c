#include "agent-client/terminal/report.h"

#include "agent-client/commands/commands.h"
#include "base/lookup.h"
#include "base/text.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <signal.h>
#include <stdio.h>

char *pb_report_printable(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *out = g_string_new(NULL);

    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        const gssize length = g_utf8_next_char(at) - at;

        if (*at != '\n' && pb_text_is_hidden(g_utf8_get_char(at)))
            pb_text_append_escaped(out, at, length, PB_TEXT_PLAIN);
        else
            g_string_append_len(out, at, length);
    }
    return g_string_free(out, FALSE);
}

void pb_say(const char *format, ...)
{
    g_autofree char *message = NULL;
    g_autofree char *printable = NULL;
    va_list arguments;

    va_start(arguments, format);
    message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    printable = pb_report_printable(message);
    (void)fprintf(stderr, "planctl: %s\n", printable);
}

int pb_report_error(const GError *error)
{
    pb_say("%s", error->message);
    return PB_STATUS_REFUSED;
}

int pb_report_flush(int status)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    if (errno == EPIPE)
        return PB_STATUS_SIGNAL + SIGPIPE;
    pb_say(_("cannot write to standard output: %s"), g_strerror(errno));
    return PB_STATUS_REFUSED;
}

void pb_report_json(JsonObject *object)
{
    g_autofree char *text = pb_json_object_to_text(object);

    puts(text);
}

char *pb_report_approve_command(const char *job, const char *host)
{
    g_autofree char *quoted = host ? pb_text_quote(host) : NULL;

    return host ? g_strdup_printf("planctl approve --host %s %s", quoted, job)
                : g_strdup_printf("planctl approve %s", job);
}

static void add_failed_items(GPtrArray *problems, JsonObject *step, int number)
{
    g_autoptr(GPtrArray) items = pb_lookup_objects(step, "items");

    for (guint i = 0; i < items->len; i++) {
        const char *error = pb_lookup_string(items->pdata[i], "error");
        g_autofree char *item = pb_text_quote(pb_lookup_string(items->pdata[i], "item"));

        if (*error)
            g_ptr_array_add(problems, g_strdup_printf(_("step %d: %s: %s"), number, item, error));
    }
}

static void add_step_problems(GPtrArray *problems, JsonObject *step)
{
    const int number = (int)pb_lookup_int(step, "step", 0);
    const int leftovers = (int)pb_lookup_int(step, "leftovers_ended", 0);
    const char *error = pb_lookup_string(step, "error");
    const char *limit = pb_lookup_string(step, "limit_hit");

    if (*error && pb_lookup_is(step, "state", "not-started"))
        g_ptr_array_add(problems, g_strdup_printf(_("step %d did not start: %s"), number, error));
    else if (*error)
        g_ptr_array_add(problems, g_strdup_printf(_("step %d: %s"), number, error));
    if (*limit)
        g_ptr_array_add(problems, g_strdup_printf(_("step %d hit its %s limit"), number, limit));
    if (leftovers > 0) {
        g_ptr_array_add(problems,
                        g_strdup_printf(ngettext("step %d left %d process behind, which was ended; "
                                                 "--allow-background keeps it",
                                                 "step %d left %d processes behind, which were "
                                                 "ended; --allow-background keeps them",
                                                 leftovers),
                                        number, leftovers));
    }
    add_failed_items(problems, step, number);
}

GStrv pb_report_problems(JsonObject *result)
{
    g_autoptr(GPtrArray) steps = pb_lookup_objects(result, "steps");
    JsonObject *error = pb_lookup_object(result, "error");
    GPtrArray *problems = g_ptr_array_new();

    for (guint i = 0; i < steps->len; i++)
        add_step_problems(problems, steps->pdata[i]);
    if (error) {
        g_ptr_array_add(problems,
                        g_strdup_printf(_("job %s: %s: %s"), pb_lookup_string(result, "job"),
                                        pb_lookup_string(error, "code"),
                                        pb_lookup_string(error, "message")));
    }
    g_ptr_array_add(problems, NULL);
    return (GStrv)g_ptr_array_free(problems, FALSE);
}

char *pb_report_time(gint64 seconds, const char *format)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_local(seconds);

    return time ? g_date_time_format(time, format) : g_strdup("?");
}
