#include "agent-client/terminal/report.h"

#include "base/lookup.h"
#include "base/text.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <signal.h>
#include <stdio.h>
#include <termios.h>
#include <unistd.h>

void pb_say(const char *format, ...)
{
    g_autofree char *message = NULL;
    g_autofree char *printable = NULL;
    struct termios modes;
    va_list arguments;

    va_start(arguments, format);
    message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    printable = pb_text_printable(message);
    (void)fprintf(stderr, "planctl: %s%s\n", printable,
                  tcgetattr(STDERR_FILENO, &modes) == 0 && !(modes.c_oflag & OPOST) ? "\r" : "");
}

int pb_report_error(const GError *error)
{
    if (g_error_matches(error, G_FILE_ERROR, G_FILE_ERROR_PIPE))
        return PB_STATUS_SIGNAL + SIGPIPE;
    pb_say("%s", error->message);
    return pb_error_get_info(pb_error_get_code(error))->status;
}

void pb_report_each(char *const *sentences)
{
    for (gsize i = 0; sentences[i]; i++)
        pb_say("%s", sentences[i]);
}

void pb_report_gap(PbStream stream, guint64 bytes)
{
    g_autofree char *size = g_format_size_full(bytes, G_FORMAT_SIZE_IEC_UNITS);

    pb_say(_("%s of %s is missing here: the broker keeps only so much of a job's output"), size,
           PB_STREAM_NAMES[stream]);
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

char *pb_report_command(const char *command, const char *job, const char *host)
{
    g_autofree char *quoted = host ? pb_text_quote(host) : NULL;

    return host ? g_strdup_printf("planctl %s --host %s %s", command, quoted, job)
                : g_strdup_printf("planctl %s %s", command, job);
}

char *pb_report_awaited_command(const PbSnapshot *snapshot, const char *host)
{
    return pb_report_command(snapshot->lacks_requester ? "wait" : "approve", snapshot->job, host);
}

static char *explain_missed_terminal(const PbStepSnapshot *step, PbAudience audience)
{
    g_autofree char *program = g_path_get_basename(step->missed_terminal);
    const char *way = audience == PB_AUDIENCE_TOOL
                          ? "ask your user to run it with \"planctl run --tty\""
                          : _("run it with \"planctl run --tty\"");

    if (*step->instead)
        return g_strdup_printf(_("step %d had no terminal, which %s may need: %s, or %s"),
                               step->number, program, step->instead, way);
    return g_strdup_printf(_("step %d had no terminal, which %s needs: %s"), step->number, program,
                           way);
}

static void add_step_problems(GPtrArray *problems, const PbStepSnapshot *step, PbAudience audience)
{
    const int number = step->number;

    if (*step->error && step->state == PB_STEP_NOT_STARTED)
        g_ptr_array_add(problems,
                        g_strdup_printf(_("step %d did not start: %s"), number, step->error));
    else if (*step->error)
        g_ptr_array_add(problems, g_strdup_printf(_("step %d: %s"), number, step->error));
    if (*step->missed_terminal)
        g_ptr_array_add(problems, explain_missed_terminal(step, audience));
    if (*step->limit_hit)
        g_ptr_array_add(problems,
                        g_strdup_printf(_("step %d hit its %s limit"), number, step->limit_hit));
    if (step->leftovers > 0) {
        const char *option =
            audience == PB_AUDIENCE_TOOL ? "allow_background" : "--allow-background";

        g_ptr_array_add(problems,
                        g_strdup_printf(ngettext("step %d left %d process behind, which was ended; "
                                                 "%s keeps it",
                                                 "step %d left %d processes behind, which were "
                                                 "ended; %s keeps them",
                                                 step->leftovers),
                                        number, step->leftovers, option));
    }
    for (const PbFailedItem *failed = step->failed_items; failed->item; failed++) {
        g_autofree char *item = pb_text_quote(failed->item);

        g_ptr_array_add(problems,
                        g_strdup_printf(_("step %d: %s: %s"), number, item, failed->error));
    }
}

GStrv pb_report_problems(const PbSnapshot *result, PbAudience audience)
{
    GPtrArray *problems = g_ptr_array_new();

    for (guint i = 0; i < result->step_count; i++)
        add_step_problems(problems, &result->steps[i], audience);
    if (result->rolled_back)
        g_ptr_array_add(
            problems, g_strdup_printf(result->changed[0]
                                          ? _("job %s was rolled back, but not all of its files")
                                          : _("job %s was rolled back: its files are as they were"),
                                      result->job));
    for (gsize i = 0; result->not_undone[i]; i++)
        g_ptr_array_add(problems, g_strdup(result->not_undone[i]));
    if (result->error)
        g_ptr_array_add(problems, g_strdup_printf(_("job %s: %s: %s"), result->job,
                                                  result->error_name, result->error_message));
    g_ptr_array_add(problems, NULL);
    return (GStrv)g_ptr_array_free(problems, FALSE);
}

char *pb_report_time(gint64 seconds, const char *format)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_local(seconds);

    return time ? g_date_time_format(time, format) : g_strdup("?");
}
