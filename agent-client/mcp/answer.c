#include "agent-client/mcp/answer.h"

#include "agent-client/mcp/advice.h"
#include "agent-client/mcp/screen.h"
#include "agent-client/terminal/report.h"
#include "agent-client/terminal/verdicts.h"
#include "base/error.h"
#include "base/lookup.h"

#include <string.h>

/* Clients cut an answer at about 25,000 tokens, and may count it twice: as text and as data. */
enum {
    HEAD_BYTES = 3 * 1024,
    TAIL_BYTES = 6 * 1024,
    PAGE_BYTES = 16 * 1024,
    /* Of output that redraws itself: how much is read for a head or a tail, and how exactly */
    MAX_RENDERED_BYTES = 1024 * 1024,
    WIDENING_BYTES = 256,
    MAX_STEPS_BYTES = 8 * 1024,
    MAX_PLAN_BYTES = 12 * 1024,
    MAX_CAUSE_BYTES = 400,
    MAX_CHANGED_FILES = 10,
    MAX_CHARACTER_BYTES = 4,
};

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

void pb_mcp_copy_changes(JsonObject *to, JsonObject *from)
{
    JsonObject *changes = pb_lookup_object(from, "changes");
    g_auto(GStrv) files = pb_lookup_strings(changes, "files");
    const gint64 count = g_strv_length(files) + pb_lookup_int(changes, "files_left_out", 0);

    if (!changes)
        return;

    JsonObject *brief = json_object_new();
    JsonArray *listed = json_array_new();
    for (guint i = 0; files[i] && i < MAX_CHANGED_FILES; i++)
        json_array_add_string_element(listed, files[i]);
    json_object_set_array_member(brief, "files", listed);
    if (count > MAX_CHANGED_FILES)
        json_object_set_int_member(brief, "files_left_out", count - MAX_CHANGED_FILES);
    copy_members(brief, changes, "rolled_back");
    json_object_set_object_member(to, "changes", brief);
}

static gboolean is_remarkable(JsonObject *step)
{
    return pb_lookup_int(step, "exit_code", 0) != 0 || pb_lookup_is(step, "state", "running") ||
           pb_lookup_is(step, "state", "killed") || *pb_lookup_string(step, "error") ||
           pb_lookup_is(step, "decision", "deny");
}

/* The arguments of a print, a glob or a read are only the name of its operation. */
static gboolean has_arguments(JsonObject *step)
{
    g_auto(GStrv) argv = pb_lookup_strings(step, "argv");

    return g_strv_length(argv) != 1 || !pb_lookup_is(step, "operation", argv[0]);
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
                         brevity || !has_arguments(steps->pdata[i])
                             ? "step user program"
                             : "step user program argv items");
            copy_members(step, steps->pdata[i],
                         "operation template runs flags state exit_code signal error decision "
                         "limit_hit leftovers_ended "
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
    const PbSnapshot *result;
    PbStream stream;
    const char *name;
    guint64 size;
    GString *text;
} Reader;

static Reader open_reader(PbConnection *broker, const PbSnapshot *result, PbStream stream,
                          GString *text)
{
    return (Reader){broker, result, stream, PB_STREAM_NAMES[stream], result->streams[stream].bytes,
                    text};
}

/* Appends whole characters, and narrows `from` and `to` to the bytes that were taken. */
static gboolean read_range(const Reader *reader, guint64 *from, guint64 *to, gboolean aligns,
                           GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(GBytes) chunk =
        *from < *to ? pb_broker_read_output(reader->broker, reader->result->job, reader->stream,
                                            *from, (guint)(*to - *from), &cause)
                    : NULL;
    gsize length = 0;
    const char *bytes = chunk ? g_bytes_get_data(chunk, &length) : NULL;
    gsize start = 0;

    if (cause && !g_error_matches(cause, PB_ERROR, PB_ERROR_NOT_FOUND)) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return FALSE;
    }
    if (length >= MAX_CHARACTER_BYTES
            ? *from + length < reader->size || !pb_snapshot_has_ended(reader->result)
            : length > 0 && !pb_snapshot_has_ended(reader->result))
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

/* A part of a stream, as a terminal would show it. */
typedef struct {
    guint64 from, to;
    gsize room; /* for `text` */
    gboolean is_tail;
    gboolean rendered; /* `text` is not the bytes themselves */
    char *text;
} Part;

static void clear_part(Part *part)
{
    g_free(part->text);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Part, clear_part)

static gboolean read_part(const Reader *reader, Part *part, GError **error)
{
    g_string_truncate(reader->text, 0);
    if (!read_range(reader, &part->from, &part->to, part->is_tail, error))
        return FALSE;
    if (pb_screen_is_needed(reader->text->str))
        part->text = pb_screen_render(reader->text->str, part->room);
    part->rendered = part->text != NULL;
    if (!part->rendered)
        part->text = g_strdup(reader->text->str);
    return TRUE;
}

/* Makes the part one of `length` bytes, if the broker has them all and they render to fit. */
static gboolean try_length(const Reader *reader, Part *part, guint64 length, gsize room)
{
    const guint64 from = part->is_tail ? part->to - length : part->from;
    g_auto(Part) wider = {from, from + length, room, part->is_tail};

    if (!read_part(reader, &wider, NULL) || !wider.rendered ||
        from + length - wider.to >= MAX_CHARACTER_BYTES)
        return FALSE;
    clear_part(part);
    *part = wider;
    wider.text = NULL;
    return TRUE;
}

/* Frames that were drawn over take no room, which leaves some for what came before or after. */
static void widen(const Reader *reader, Part *part, guint64 gap)
{
    guint64 fits = part->to - part->from;
    guint64 too_long = MIN(fits + gap, MAX_RENDERED_BYTES);

    while (part->rendered && too_long - fits > WIDENING_BYTES) {
        const guint64 length = (fits + too_long) / 2;

        *(try_length(reader, part, length, part->room) ? &fits : &too_long) = length;
    }
}

/* Leaves `tail` without text if `head` holds all from its start on. */
static gboolean read_parts(const Reader *reader, Part *head, Part *tail, GError **error)
{
    const guint64 length = reader->size - head->from;
    const gboolean fits = length <= HEAD_BYTES + TAIL_BYTES;

    head->room = fits ? HEAD_BYTES + TAIL_BYTES : HEAD_BYTES;
    head->to = head->from + MIN(length, head->room);
    if (fits)
        return read_part(reader, head, error);
    *tail = (Part){reader->size - TAIL_BYTES, reader->size, TAIL_BYTES, TRUE};
    if (!read_part(reader, head, error) || !read_part(reader, tail, error))
        return FALSE;
    if ((head->rendered || tail->rendered) && length <= MAX_RENDERED_BYTES &&
        try_length(reader, head, length, HEAD_BYTES + TAIL_BYTES)) {
        g_clear_pointer(&tail->text, g_free);
        return TRUE;
    }
    widen(reader, tail, tail->from - head->to);
    widen(reader, head, tail->from - head->to);
    return TRUE;
}

static void set_stream_flag(JsonObject *to, const char *stream, const char *suffix, gboolean flag)
{
    g_autofree char *name = g_strconcat(stream, suffix, NULL);

    json_object_set_boolean_member(to, name, flag);
}

static void point_to_page(GString *out, const char *stream, guint64 offset)
{
    g_string_append_printf(out, " call wait with stream \"%s\" and offset %" G_GUINT64_FORMAT ".",
                           stream, offset);
}

static gboolean add_output(PbMcpAnswer *answer, const Reader *reader, guint64 *offset,
                           GError **error)
{
    g_auto(Part) head = {MIN(*offset, reader->size)};
    g_auto(Part) tail = {0};

    if (!read_parts(reader, &head, &tail, error))
        return FALSE;
    *offset = tail.text ? tail.to : head.to;
    g_string_assign(reader->text, head.text);
    if (tail.text) {
        g_string_append_printf(reader->text, "\n[%" G_GUINT64_FORMAT " bytes left out]\n%s",
                               tail.from - head.to, tail.text);
        set_stream_number(answer->structured, reader->name, "_next_offset", head.to);
        g_string_append_printf(answer->summary, "\nThe middle of %s is left out. To read it,",
                               reader->name);
        point_to_page(answer->summary, reader->name, head.to);
    } else if (reader->size - head.to >= MAX_CHARACTER_BYTES) {
        g_string_append_printf(answer->summary, "\nThe broker no longer has all of %s.",
                               reader->name);
    }
    if (head.rendered || tail.rendered) {
        set_stream_flag(answer->structured, reader->name, "_rendered", TRUE);
        g_string_append_printf(answer->summary,
                               "\n%s is given as a terminal would show it. For its exact bytes,",
                               reader->name);
        point_to_page(answer->summary, reader->name, head.from);
    }
    json_object_set_string_member(answer->structured, reader->name, reader->text->str);
    set_stream_flag(answer->structured, reader->name, "_truncated", tail.text != NULL);
    set_stream_number(answer->structured, reader->name, "_offset", head.from);
    return TRUE;
}

static void begin_job(PbMcpAnswer *answer, const PbSnapshot *result, const char *host)
{
    answer->summary = pb_mcp_advise(result, host);
    answer->structured = json_object_new();
    answer->is_error = pb_snapshot_has_ended(result) && result->state != PB_JOB_SUCCEEDED;
    copy_members(answer->structured, result->json,
                 "job state exit_code digest authorized_by grant terms approval confirmation error "
                 "stdout_bytes stderr_bytes");
    pb_mcp_copy_changes(answer->structured, result->json);
    if (host)
        json_object_set_string_member(answer->structured, "host", host);
    if (host && result->awaits_confirmation)
        json_object_remove_member(pb_lookup_object(answer->structured, "confirmation"), "command");
    if (host && (result->asks || result->lacks_requester)) {
        g_autofree char *command = pb_report_awaited_command(result, host);

        json_object_set_string_member(pb_lookup_object(answer->structured, "approval"), "command",
                                      command);
    }
}

gboolean pb_mcp_answer_job(PbMcpAnswer *answer, PbConnection *broker, const PbSnapshot *result,
                           PbMcpBookmark *bookmark, GError **error)
{
    const char *complaint;

    begin_job(answer, result, pb_connection_get_host(broker));
    copy_steps(answer->structured, result->json);
    bookmark->knows_confirmation = result->awaits_confirmation;
    if (result->is_later)
        bookmark->question = result->question;
    for (PbStream i = 0; i < PB_STREAM_COUNT; i++) {
        g_autoptr(GString) text = g_string_new(NULL);
        const Reader reader = open_reader(broker, result, i, text);

        if (!add_output(answer, &reader, &bookmark->offsets[i], error))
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

gboolean pb_mcp_answer_page(PbMcpAnswer *answer, PbConnection *broker, const PbSnapshot *result,
                            PbStream stream, guint64 offset, GError **error)
{
    const PbStreamSnapshot *kept = &result->streams[stream];
    g_autoptr(GString) text = g_string_new(NULL);
    const Reader reader = open_reader(broker, result, stream, text);
    guint64 end;

    if (offset >= kept->gap_from)
        offset = MAX(offset, kept->gap_to);
    offset = MIN(offset, reader.size);
    end = MIN(offset + PAGE_BYTES, reader.size);
    if (!read_range(&reader, &offset, &end, FALSE, error))
        return FALSE;
    begin_job(answer, result, pb_connection_get_host(broker));
    json_object_set_string_member(answer->structured, reader.name, text->str);
    set_stream_number(answer->structured, reader.name, "_offset", offset);
    g_string_append_printf(answer->summary,
                           "\nThis is %s from byte %" G_GUINT64_FORMAT " to %" G_GUINT64_FORMAT
                           ", of %" G_GUINT64_FORMAT ".",
                           reader.name, offset, end, reader.size);
    if (!pb_snapshot_has_ended(result) || (end < reader.size && end > offset))
        set_stream_number(answer->structured, reader.name, "_next_offset", end);
    else if (end < reader.size)
        g_string_append(answer->summary, " The broker no longer has the rest.");
    return TRUE;
}

void pb_mcp_answer_preview(PbMcpAnswer *answer, const PbPreview *preview)
{
    g_autofree char *whole = pb_rows_to_text(preview->rows);
    const gsize length = whole_characters(whole, MIN(strlen(whole), MAX_PLAN_BYTES));
    g_autofree char *text = g_strdup_printf("%.*s%s", (int)length, whole,
                                            whole[length] ? "\n[the rest is left out]\n" : "");
    const char *allowed = preview->may_ask_again ? "it would start without a question. Steps that "
                                                   "hold a value are checked again once it is known"
                                                 : "it would run without a question";
    const char *verdict = preview->decision == PB_DECISION_ALLOW ? allowed
                          : preview->decision == PB_DECISION_ASK ? "a person would be asked"
                                                                 : "it would not run";
    g_autofree char *needs = pb_verdicts_tell_needs(preview);

    answer->structured = json_object_new();
    copy_members(answer->structured, preview->json, "decision digest grant");
    json_object_set_string_member(answer->structured, "text", text);
    copy_steps(answer->structured, preview->json);
    answer->summary = g_string_new(NULL);
    g_string_printf(answer->summary, "%s says %s: %s.%s%s\n%s",
                    *preview->grant ? "Your grant" : "Policy", PB_DECISION_NAMES[preview->decision],
                    verdict, needs ? " " : "", needs ? needs : "", text);
}

void pb_mcp_answer_jobs(PbMcpAnswer *answer, const GPtrArray *results, guint total)
{
    JsonArray *jobs = json_array_new();

    for (guint i = 0; i < results->len; i++) {
        const PbSnapshot *result = results->pdata[i];
        JsonObject *job = json_object_new();

        copy_members(job, result->json, "job state exit_code summary requester created");
        if (result->is_later)
            json_object_set_boolean_member(job, "waits_for_approval", TRUE);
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
}
