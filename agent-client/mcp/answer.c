#include "agent-client/mcp/answer.h"

#include "agent-client/terminal/report.h"
#include "base/error.h"
#include "base/lookup.h"

#include <string.h>

/* Clients cut an answer at about 25,000 tokens, and may count it twice: as text and as data. */
enum {
    HEAD_BYTES = 3 * 1024,
    TAIL_BYTES = 6 * 1024,
    PAGE_BYTES = 16 * 1024,
    MAX_STEPS_BYTES = 8 * 1024,
    MAX_PLAN_BYTES = 12 * 1024,
    MAX_CAUSE_BYTES = 400,
    MAX_PROBLEMS = 10,
    MAX_CHARACTER_BYTES = 4,
};

static const char *const streams[] = {"stdout", "stderr"};

void pb_mcp_answer_clear(PbMcpAnswer *answer)
{
    if (answer->summary)
        g_string_free(answer->summary, TRUE);
    g_clear_pointer(&answer->structured, json_object_unref);
}

static void copy_members(JsonObject *to, JsonObject *from, const char *list)
{
    g_auto(GStrv) names = g_strsplit(list, " ", -1);

    for (gsize i = 0; names[i]; i++) {
        if (json_object_has_member(from, names[i]))
            json_object_set_member(to, names[i], json_object_dup_member(from, names[i]));
    }
}

static gboolean is_remarkable(JsonObject *step)
{
    return pb_lookup_int(step, "exit_code", 0) != 0 || pb_lookup_is(step, "state", "running") ||
           pb_lookup_is(step, "state", "killed") || *pb_lookup_string(step, "error") ||
           pb_lookup_is(step, "decision", "deny");
}

/* Leaves out first the arguments, then the steps that went well, until the rest fits. */
static void copy_steps(JsonObject *to, JsonObject *from)
{
    g_autoptr(GPtrArray) steps = pb_lookup_objects(from, "steps");

    for (int brevity = 0;; brevity++) {
        JsonArray *kept = json_array_new();
        gsize size = 0;

        for (guint i = 0; i < steps->len && size <= MAX_STEPS_BYTES; i++) {
            g_autoptr(JsonObject) step = json_object_new();
            g_autofree char *text = NULL;

            if (brevity == 2 && !is_remarkable(steps->pdata[i]))
                continue;
            copy_members(step, steps->pdata[i],
                         brevity ? "step user program" : "step user program argv items");
            copy_members(step, steps->pdata[i],
                         "flags state exit_code signal error decision limit_hit leftovers_ended "
                         "duration_ms");
            text = pb_json_object_to_text(step);
            size += strlen(text);
            json_array_add_object_element(kept, g_steal_pointer(&step));
        }
        json_object_set_array_member(to, "steps", kept);
        if (brevity == 2)
            json_object_set_int_member(to, "steps_left_out",
                                       steps->len - json_array_get_length(kept));
        if (brevity == 2 || size <= MAX_STEPS_BYTES)
            return;
    }
}

static gboolean continues_character(char byte)
{
    return (byte & 0xC0) == 0x80;
}

/* `length`, less a character that is cut short at the end. */
static gsize whole_characters(const char *bytes, gsize length)
{
    for (gsize back = 1; back < MAX_CHARACTER_BYTES && back <= length; back++) {
        const char *start = bytes + length - back;

        if (!continues_character(*start))
            return (gsize)(g_utf8_next_char(start) - start) > back ? length - back : length;
    }
    return length;
}

typedef struct {
    PbConnection *broker;
    JsonObject *result;
    const char *stream;
    guint64 size;
    GString *text;
} Reader;

static Reader open_reader(PbConnection *broker, JsonObject *result, const char *stream,
                          GString *text)
{
    g_autofree char *member = g_strconcat(stream, "_bytes", NULL);

    return (Reader){broker, result, stream, (guint64)pb_lookup_int(result, member, 0), text};
}

/* Appends whole characters, and narrows `from` and `to` to the bytes that were taken. */
static gboolean read_range(const Reader *reader, guint64 *from, guint64 *to, gboolean aligns,
                           GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(GBytes) chunk =
        *from < *to ? pb_broker_read_output(reader->broker, pb_lookup_string(reader->result, "job"),
                                            reader->stream, *from, (guint)(*to - *from), &cause)
                    : NULL;
    gsize length = 0;
    const char *bytes = chunk ? g_bytes_get_data(chunk, &length) : NULL;
    gsize start = 0;

    if (cause && !g_error_matches(cause, PB_ERROR, PB_ERROR_NOT_FOUND)) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return FALSE;
    }
    if (length >= MAX_CHARACTER_BYTES
            ? *from + length < reader->size || !pb_result_has_ended(reader->result)
            : length > 0 && !pb_result_has_ended(reader->result))
        length = whole_characters(bytes, length);
    while (aligns && start < MIN(length, MAX_CHARACTER_BYTES - 1) &&
           continues_character(bytes[start]))
        start++;
    if (length > start) {
        g_autofree char *valid = g_utf8_make_valid(bytes + start, (gssize)(length - start));

        g_string_append(reader->text, valid);
    }
    *to = *from + length;
    *from += start;
    return TRUE;
}

static void set_stream_number(JsonObject *to, const char *stream, const char *suffix,
                              guint64 number)
{
    g_autofree char *name = g_strconcat(stream, suffix, NULL);

    json_object_set_int_member(to, name, (gint64)number);
}

static gboolean add_output(PbMcpAnswer *answer, const Reader *reader, guint64 *offset,
                           GError **error)
{
    guint64 start = MIN(*offset, reader->size);
    const gboolean fits = reader->size - start <= HEAD_BYTES + TAIL_BYTES;
    guint64 head_end = fits ? reader->size : start + HEAD_BYTES;
    guint64 tail = reader->size - (fits ? 0 : TAIL_BYTES);
    guint64 end = reader->size;
    g_autofree char *truncated = g_strconcat(reader->stream, "_truncated", NULL);
    gsize cut;

    if (!read_range(reader, &start, &head_end, FALSE, error))
        return FALSE;
    cut = reader->text->len;
    if (!fits && !read_range(reader, &tail, &end, TRUE, error))
        return FALSE;
    *offset = fits ? head_end : end;
    if (!fits) {
        g_autofree char *mark =
            g_strdup_printf("\n[%" G_GUINT64_FORMAT " bytes left out]\n", tail - head_end);

        g_string_insert(reader->text, (gssize)cut, mark);
        set_stream_number(answer->structured, reader->stream, "_next_offset", head_end);
        g_string_append_printf(answer->summary,
                               "\nThe middle of %s is left out. To read it, call wait with stream "
                               "\"%s\" and offset %" G_GUINT64_FORMAT ".",
                               reader->stream, reader->stream, head_end);
    } else if (reader->size - head_end >= MAX_CHARACTER_BYTES) {
        g_string_append_printf(answer->summary, "\nThe broker no longer has all of %s.",
                               reader->stream);
    }
    json_object_set_string_member(answer->structured, reader->stream, reader->text->str);
    json_object_set_boolean_member(answer->structured, truncated, !fits);
    set_stream_number(answer->structured, reader->stream, "_offset", start);
    return TRUE;
}

static void describe_pending(GString *out, JsonObject *result, const char *host)
{
    JsonObject *approval = pb_lookup_object(result, "approval");
    g_autofree char *command = pb_report_approve_command(pb_lookup_string(result, "job"), host);

    if (!approval) {
        g_string_append(out, " Policy is still being checked. Call wait.");
        return;
    }
    g_string_append_printf(
        out,
        " Nothing has run yet. Tell your user: \"Please %srun `%s` in a terminal to review and "
        "approve this.\" It expires in %d s. Then call wait with this job. Do not run that command "
        "yourself, and do not send the request again.",
        pb_lookup_is(approval, "via", "dialog") ? "answer the dialog on your screen, or " : "",
        command, (int)pb_lookup_int(approval, "expires_in", 0));
}

static void describe_denial(GString *out, JsonObject *result)
{
    static const struct {
        const char *code;
        const char *advice;
    } table[] = {
        {"policy-denied",
         "Do not send it again or reword it to get round the policy. The check tool "
         "shows which step is denied; do without it, or tell your user."},
        {"approval-refused",
         "Do not send it again unchanged. Follow what the approver said, or ask "
         "your user how to go on."},
        {"approval-timeout", "Ask your user whether to send it again."},
        {"approval-required", "Send it without sudo -n or \"ask\": false to have a person asked."},
    };

    for (gsize i = 0; i < G_N_ELEMENTS(table); i++) {
        if (pb_lookup_is(pb_lookup_object(result, "error"), "code", table[i].code))
            g_string_append_printf(out, "\nNothing ran. %s", table[i].advice);
    }
}

static void describe_end(GString *out, JsonObject *result)
{
    g_autoptr(GPtrArray) steps = pb_lookup_objects(result, "steps");
    g_auto(GStrv) problems = pb_report_problems(result);
    const guint count = g_strv_length(problems);

    for (guint i = steps->len; pb_lookup_is(result, "state", "failed") && i-- > 0;) {
        JsonObject *step = steps->pdata[i];

        if (pb_lookup_is(step, "state", "exited") && is_remarkable(step)) {
            g_string_append_printf(out, " Step %u (%s) exited with %d.", i + 1,
                                   pb_lookup_string(step, "program"),
                                   (int)pb_lookup_int(step, "exit_code", 0));
            break;
        }
    }
    /* The last one tells why the broker ended the job. */
    for (guint i = 0; i < count; i++) {
        if (i < MAX_PROBLEMS || i + 1 == count)
            g_string_append_printf(out, "\n%s", problems[i]);
    }
    describe_denial(out, result);
}

/* The sentences that planctl shares name its options; here those are arguments. */
static void rename_options(GString *text)
{
    static const char *const names[][2] = {
        {"pass --allow-opaque", "set allow_opaque"},
        {"run the job with --detach",
         "call execute as usual, which returns while a long job runs on"},
        {"start the job with --detach", "call execute for it"},
        {"use --detach, then planctl wait", "call execute for it, then wait"},
        {"--allow-background", "allow_background"},
        {"--network needs --sandbox", "network needs sandbox"},
        {"--cwd", "cwd"},
        {"\"planctl jobs\"", "the jobs tool"},
    };

    for (gsize i = 0; i < G_N_ELEMENTS(names); i++)
        g_string_replace(text, names[i][0], names[i][1], 0);
}

static void begin_job(PbMcpAnswer *answer, JsonObject *result, const char *host)
{
    g_autofree char *progress = pb_mcp_describe_progress(result, host);

    answer->summary = g_string_new(progress);
    answer->structured = json_object_new();
    answer->is_error = pb_result_has_ended(result) && !pb_lookup_is(result, "state", "succeeded");
    copy_members(
        answer->structured, result,
        "job state exit_code digest authorized_by approval error stdout_bytes stderr_bytes");
    if (host)
        json_object_set_string_member(answer->structured, "host", host);
    if (host && pb_lookup_object(answer->structured, "approval")) {
        g_autofree char *command = pb_report_approve_command(pb_lookup_string(result, "job"), host);

        json_object_set_string_member(pb_lookup_object(answer->structured, "approval"), "command",
                                      command);
    }
    if (pb_lookup_is(result, "state", "pending"))
        describe_pending(answer->summary, result, host);
    else if (pb_lookup_is(result, "state", "running"))
        g_string_append(answer->summary,
                        " It goes on by itself. Call wait with this job for the rest.");
    else
        describe_end(answer->summary, result);
    if (host && !pb_result_has_ended(result))
        g_string_append(answer->summary, " Give wait the same host.");
    rename_options(answer->summary);
}

gboolean pb_mcp_answer_job(PbMcpAnswer *answer, PbConnection *broker, JsonObject *result,
                           PbMcpCursor *cursor, GError **error)
{
    const char *complaint;

    begin_job(answer, result, pb_broker_get_host(broker));
    copy_steps(answer->structured, result);
    for (gsize i = 0; i < G_N_ELEMENTS(streams); i++) {
        g_autoptr(GString) text = g_string_new(NULL);
        const Reader reader = open_reader(broker, result, streams[i], text);

        if (!add_output(answer, &reader, &cursor->offsets[i], error))
            return FALSE;
    }
    complaint = pb_lookup_string(answer->structured, "stderr");
    complaint += strlen(complaint) - MIN(strlen(complaint), MAX_CAUSE_BYTES);
    while (continues_character(*complaint))
        complaint++;
    if (answer->is_error && *complaint)
        g_string_append_printf(answer->summary, "\nstderr ends with: %s", complaint);
    return TRUE;
}

gboolean pb_mcp_answer_page(PbMcpAnswer *answer, PbConnection *broker, JsonObject *result,
                            const char *stream, guint64 offset, GError **error)
{
    g_autofree char *member = g_strconcat(stream, "_dropped", NULL);
    JsonObject *dropped = pb_lookup_object(result, member);
    g_autoptr(GString) text = g_string_new(NULL);
    const Reader reader = open_reader(broker, result, stream, text);
    guint64 end;

    if ((gint64)offset >= pb_lookup_int(dropped, "from", 0))
        offset = MAX(offset, (guint64)pb_lookup_int(dropped, "to", 0));
    offset = MIN(offset, reader.size);
    end = MIN(offset + PAGE_BYTES, reader.size);
    if (!read_range(&reader, &offset, &end, FALSE, error))
        return FALSE;
    begin_job(answer, result, pb_broker_get_host(broker));
    json_object_set_string_member(answer->structured, stream, text->str);
    set_stream_number(answer->structured, stream, "_offset", offset);
    g_string_append_printf(answer->summary,
                           "\nThis is %s from byte %" G_GUINT64_FORMAT " to %" G_GUINT64_FORMAT
                           ", of %" G_GUINT64_FORMAT ".",
                           stream, offset, end, reader.size);
    if (!pb_result_has_ended(result) || (end < reader.size && end > offset))
        set_stream_number(answer->structured, stream, "_next_offset", end);
    else if (end < reader.size)
        g_string_append(answer->summary, " The broker no longer has the rest.");
    return TRUE;
}

void pb_mcp_answer_preview(PbMcpAnswer *answer, JsonObject *preview)
{
    const char *whole = pb_lookup_string(preview, "text");
    const gsize length = whole_characters(whole, MIN(strlen(whole), MAX_PLAN_BYTES));
    g_autofree char *text = g_strdup_printf("%.*s%s", (int)length, whole,
                                            whole[length] ? "\n[the rest is left out]\n" : "");
    const char *verdict = pb_lookup_is(preview, "decision", "allow")
                              ? "it would run without a question"
                          : pb_lookup_is(preview, "decision", "ask") ? "a person would be asked"
                                                                     : "it would not run";

    answer->structured = json_object_new();
    copy_members(answer->structured, preview, "decision digest");
    json_object_set_string_member(answer->structured, "text", text);
    copy_steps(answer->structured, preview);
    answer->summary = g_string_new(NULL);
    g_string_printf(answer->summary, "Policy says %s: %s.\n%s",
                    pb_lookup_string(preview, "decision"), verdict, text);
}

void pb_mcp_answer_jobs(PbMcpAnswer *answer, const GPtrArray *results, guint total)
{
    JsonArray *jobs = json_array_new();

    for (guint i = 0; i < results->len; i++) {
        JsonObject *job = json_object_new();

        copy_members(job, results->pdata[i], "job state exit_code summary requester created");
        json_array_add_object_element(jobs, job);
    }
    answer->structured = json_object_new();
    json_object_set_array_member(answer->structured, "jobs", jobs);
    answer->summary = g_string_new(NULL);
    g_string_printf(answer->summary, "%u of %u jobs, newest first.", results->len, total);
}

void pb_mcp_answer_error(PbMcpAnswer *answer, const char *message)
{
    pb_mcp_answer_clear(answer);
    *answer = (PbMcpAnswer){g_string_new(message), NULL, TRUE};
    rename_options(answer->summary);
}

char *pb_mcp_describe_progress(JsonObject *result, const char *host)
{
    g_autoptr(GPtrArray) steps = pb_lookup_objects(result, "steps");
    GString *out = g_string_new(NULL);

    g_string_printf(out, "Job %s%s%s: %s", pb_lookup_string(result, "job"), host ? " on " : "",
                    host ? host : "", pb_lookup_string(result, "state"));
    if (pb_lookup_object(result, "approval"))
        g_string_append(out, ", waiting for a person");
    if (json_object_has_member(result, "exit_code"))
        g_string_append_printf(out, ", exit code %d", (int)pb_lookup_int(result, "exit_code", 0));
    for (guint i = 0; i < steps->len; i++) {
        if (pb_lookup_is(steps->pdata[i], "state", "running")) {
            g_string_append_printf(out, ", at step %u of %u (%s)", i + 1, steps->len,
                                   pb_lookup_string(steps->pdata[i], "program"));
            break;
        }
    }
    g_string_append_c(out, '.');
    return g_string_free(out, FALSE);
}
