#include "agent-client/mcp/output.h"

#include "agent-client/mcp/screen.h"

#include <string.h>

enum {
    HEAD_BYTES = 3 * 1024,
    TAIL_BYTES = 6 * 1024,
    PAGE_BYTES = 16 * 1024,
    /* Of output that redraws itself: how much is read for a head or a tail, and how exactly */
    MAX_RENDERED_BYTES = 1024 * 1024,
    WIDENING_BYTES = 256,
    MAX_CAUSE_BYTES = 400,
    MAX_CHARACTER_BYTES = 4,
};

static gboolean continues_character(char byte)
{
    return (byte & 0xC0) == 0x80;
}

gsize pb_mcp_output_measure_whole(const char *bytes, gsize length)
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
        length = pb_mcp_output_measure_whole(bytes, length);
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

gboolean pb_mcp_output_add(GString *summary, JsonObject *structured, PbConnection *broker,
                           const PbSnapshot *result, PbStream stream, guint64 *offset,
                           GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    const Reader reader = open_reader(broker, result, stream, text);
    g_auto(Part) head = {MIN(*offset, reader.size)};
    g_auto(Part) tail = {0};

    if (!read_parts(&reader, &head, &tail, error))
        return FALSE;
    *offset = tail.text ? tail.to : head.to;
    g_string_assign(reader.text, head.text);
    if (tail.text) {
        g_string_append_printf(reader.text, "\n[%" G_GUINT64_FORMAT " bytes left out]\n%s",
                               tail.from - head.to, tail.text);
        set_stream_number(structured, reader.name, "_next_offset", head.to);
        g_string_append_printf(summary, "\nThe middle of %s is left out. To read it,", reader.name);
        point_to_page(summary, reader.name, head.to);
    } else if (reader.size - head.to >= MAX_CHARACTER_BYTES) {
        g_string_append_printf(summary, "\nThe broker no longer has all of %s.", reader.name);
    }
    if (head.rendered || tail.rendered) {
        set_stream_flag(structured, reader.name, "_rendered", TRUE);
        g_string_append_printf(summary,
                               "\n%s is given as a terminal would show it. For its exact bytes,",
                               reader.name);
        point_to_page(summary, reader.name, head.from);
    }
    json_object_set_string_member(structured, reader.name, reader.text->str);
    set_stream_flag(structured, reader.name, "_truncated", tail.text != NULL);
    set_stream_number(structured, reader.name, "_offset", head.from);
    return TRUE;
}

gboolean pb_mcp_output_add_page(GString *summary, JsonObject *structured, PbConnection *broker,
                                const PbSnapshot *result, PbStream stream, guint64 offset,
                                GError **error)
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
    json_object_set_string_member(structured, reader.name, text->str);
    set_stream_number(structured, reader.name, "_offset", offset);
    g_string_append_printf(summary,
                           "\nThis is %s from byte %" G_GUINT64_FORMAT " to %" G_GUINT64_FORMAT
                           ", of %" G_GUINT64_FORMAT ".",
                           reader.name, offset, end, reader.size);
    if (!pb_snapshot_has_ended(result) || (end < reader.size && end > offset))
        set_stream_number(structured, reader.name, "_next_offset", end);
    else if (end < reader.size)
        g_string_append(summary, " The broker no longer has the rest.");
    return TRUE;
}

const char *pb_mcp_output_find_cause(const char *text)
{
    text += strlen(text) - MIN(strlen(text), MAX_CAUSE_BYTES);
    while (continues_character(*text))
        text++;
    return text;
}
