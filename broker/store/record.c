#include "store/record.h"

#include "base/error.h"
#include "base/json.h"
#include "base/scan.h"

#include <string.h>

#define END_OPENING "{\"bytes\":["
#define END_MIDDLE "],\"final\":"

static char *finish_line(GString *line)
{
    return g_string_free(g_string_append(line, "}\n"), FALSE);
}

char *pb_record_format_header(const PbRecordHeader *header)
{
    GString *line = g_string_new("{");

    pb_json_add_int(line, "format", PB_RECORD_FORMAT);
    pb_json_add_int(line, "uid", header->uid);
    pb_json_add_int(line, "pid", header->pid);
    pb_json_add_int(line, "created", header->created);
    pb_json_add_string(line, "key", header->key);
    pb_json_add_string(line, "request", header->request);
    return finish_line(line);
}

char *pb_record_format_result(const char *result, const char *cleanups)
{
    return g_strdup_printf("{\"result\":%s,\"cleanups\":%s}\n", result, cleanups);
}

char *pb_record_format_step(const char *step)
{
    return g_strdup_printf("{\"step\":%s}\n", step);
}

char *pb_record_format_end(const PbRecordEnd *end)
{
    return g_strdup_printf(END_OPENING "%" G_GUINT64_FORMAT ",%" G_GUINT64_FORMAT END_MIDDLE
                                       "%s}\n",
                           end->totals[0], end->totals[1], end->result);
}

static JsonNode *get_member(JsonNode *node, const char *name, GType type)
{
    JsonNode *member = node && JSON_NODE_HOLDS_OBJECT(node)
                           ? json_object_get_member(json_node_get_object(node), name)
                           : NULL;

    return member && json_node_get_value_type(member) == type ? member : NULL;
}

static gint64 get_number(JsonNode *node, const char *name, gint64 otherwise)
{
    JsonNode *member = get_member(node, name, G_TYPE_INT64);

    return member ? json_node_get_int(member) : otherwise;
}

static const char *get_string(JsonNode *node, const char *name)
{
    JsonNode *member = get_member(node, name, G_TYPE_STRING);

    return member ? json_node_get_string(member) : NULL;
}

gboolean pb_record_parse_header(const char *text, gsize length, PbRecordHeader *header,
                                GError **error)
{
    const char *newline = memchr(text, '\n', length);
    g_autoptr(JsonNode) line = newline ? pb_scan_stored_json(text, (gsize)(newline - text)) : NULL;
    const gint64 format = get_number(line, "format", 0);
    const gint64 uid = get_number(line, "uid", -1);

    if (format > PB_RECORD_FORMAT)
        return pb_fail(error, PB_ERROR_LIMIT_EXCEEDED,
                       "a newer planbroker wrote it; upgrade again, or remove the file");
    if (format < 1 || uid < 0 || uid >= (uid_t)-1)
        return pb_fail(error, PB_ERROR_FAILED, "its first line is damaged");
    *header = (PbRecordHeader){
        .uid = (uid_t)uid,
        .pid = (pid_t)get_number(line, "pid", 0),
        .created = get_number(line, "created", 0),
        .key = g_strdup(get_string(line, "key")),
        .request = g_strdup(get_string(line, "request")),
    };
    return TRUE;
}

/* Without a JSON parser: this serves every Wait on a finished job, and a result can be large. */
gboolean pb_record_parse_end(const char *text, gsize length, PbRecordEnd *end)
{
    if (length < strlen("}}\n") ||
        memcmp(text + length - strlen("}}\n"), "}}\n", strlen("}}\n")) != 0)
        return FALSE;

    const char *newline = memrchr(text, '\n', length - 1);
    const char *start = newline ? newline + 1 : text;
    const gsize size = (gsize)(text + length - start) - strlen("}\n");
    g_autofree char *line = g_strndup(start, size);
    char *at = line;

    if (!g_str_has_prefix(line, END_OPENING) || !g_utf8_validate_len(start, size, NULL))
        return FALSE;
    end->totals[0] = g_ascii_strtoull(line + strlen(END_OPENING), &at, 10) & G_MAXINT64;
    end->totals[1] = g_ascii_strtoull(at + (*at == ','), &at, 10) & G_MAXINT64;
    if (!g_str_has_prefix(at, END_MIDDLE "{"))
        return FALSE;
    end->result = g_strdup(at + strlen(END_MIDDLE));
    return TRUE;
}

static JsonArray *get_array(JsonNode *node, const char *name)
{
    JsonNode *member = get_member(node, name, JSON_TYPE_ARRAY);

    return member ? json_node_get_array(member) : NULL;
}

static JsonNode *find_step(JsonNode *result, gint64 number)
{
    JsonArray *steps = get_array(result, "steps");
    JsonNode *step = steps && number >= 1 && number <= json_array_get_length(steps)
                         ? json_array_get_element(steps, (guint)number - 1)
                         : NULL;

    return step && JSON_NODE_HOLDS_OBJECT(step) ? step : NULL;
}

/* Returns the newest "result" line, with the later "step" lines worked in, or NULL. */
static JsonNode *replay(const char *text, gsize length, gboolean *started)
{
    const char *end = text + length;
    JsonNode *newest = NULL;

    for (const char *newline; (newline = memchr(text, '\n', (gsize)(end - text)));
         text = newline + 1) {
        g_autoptr(JsonNode) line = pb_scan_stored_json(text, (gsize)(newline - text));
        JsonNode *change = get_member(line, "step", JSON_TYPE_OBJECT);
        JsonNode *step = find_step(get_member(newest, "result", JSON_TYPE_OBJECT),
                                   get_number(change, "step", 0));

        /* A line that cannot be read may have been a step's start. */
        *started |= change || !line;
        if (step) {
            json_node_set_object(step, json_node_get_object(change));
        } else if (get_member(line, "result", JSON_TYPE_OBJECT)) {
            g_clear_pointer(&newest, json_node_unref);
            newest = g_steal_pointer(&line);
        }
    }
    return newest;
}

static gboolean is_in_state(JsonNode *step, const char *state)
{
    return g_strcmp0(get_string(step, "state"), state) == 0;
}

static char *name_missed_cleanups(JsonNode *result, JsonArray *cleanups)
{
    GString *missed = g_string_new(NULL);

    for (guint i = 0; cleanups && i < json_array_get_length(cleanups); i++) {
        JsonNode *number = json_array_get_element(cleanups, i);
        const gint64 step =
            json_node_get_value_type(number) == G_TYPE_INT64 ? json_node_get_int(number) : 0;

        if (is_in_state(find_step(result, step), "waiting"))
            g_string_append_printf(missed, "%sstep %" G_GINT64_FORMAT,
                                   missed->len ? ", " : "; this cleanup did not run: ", step);
    }
    return g_string_free(missed, FALSE);
}

/* `cancel` is NULL, or says who ended the steps that ran on. */
static char *explain_interruption(JsonNode *result, JsonArray *cleanups, gboolean started,
                                  const char *cancel)
{
    g_autofree char *missed = name_missed_cleanups(result, cleanups);

    if (cancel)
        return g_strdup_printf("%s; the broker had stopped during it%s", cancel, missed);
    if (get_member(result, "terms", JSON_TYPE_OBJECT))
        return g_strdup(PB_GRANT_INTERRUPTED);
    if (!started)
        return g_strdup("the broker stopped before any step started; send the plan again");
    return g_strdup_printf("the broker stopped during the job, and no further step started%s; the "
                           "unknown steps may run on until the job is cancelled, so check what "
                           "they did before you send a new plan",
                           missed);
}

static void interrupt(const char *job, JsonNode *result, PbError code, const char *message)
{
    const PbErrorInfo *info = pb_error_get_info(code);
    JsonObject *object = json_node_get_object(result);
    JsonObject *error = json_object_new();
    JsonNode *terms = get_member(result, "terms", JSON_TYPE_OBJECT);
    JsonNode *step;

    if (!get_array(result, "steps"))
        json_object_set_array_member(object, "steps", json_array_new());
    for (gint64 number = 1; (step = find_step(result, number)); number++) {
        if (is_in_state(step, "waiting") || is_in_state(step, "running"))
            json_object_set_string_member(json_node_get_object(step), "state",
                                          is_in_state(step, "running") ? "unknown" : "skipped");
    }
    if (terms)
        json_object_remove_member(json_node_get_object(terms), "expires_in");
    json_object_set_string_member(error, "code", info->name);
    json_object_set_string_member(error, "message", message);
    json_object_set_string_member(object, "job", job);
    json_object_set_string_member(object, "state", PB_JOB_STATE_NAMES[info->state]);
    json_object_set_int_member(object, "exit_code", info->status);
    json_object_set_object_member(object, "error", error);
}

static JsonNode *read_final(const char *text, gsize length)
{
    PbRecordEnd end;

    if (!pb_record_parse_end(text, length, &end))
        return NULL;

    g_autofree char *result = end.result;
    g_autoptr(JsonNode) node = pb_scan_stored_json(result, strlen(result));
    return get_string(node, "state") ? g_steal_pointer(&node) : NULL;
}

static void conclude(const char *job, const char *text, gsize length, const char *cancel,
                     PbRecordRemains *remains)
{
    gboolean started = FALSE;
    g_autoptr(JsonNode) newest = replay(text, length, &started);
    g_autoptr(JsonNode) result = cancel ? NULL : read_final(text, length);

    *remains = (PbRecordRemains){.was_final = result != NULL, .started = started};
    if (!result) {
        g_autoptr(JsonObject) empty = json_object_new();

        result = newest ? json_node_ref(get_member(newest, "result", JSON_TYPE_OBJECT))
                        : json_node_init_object(json_node_alloc(), empty);
        g_autofree char *message =
            explain_interruption(result, get_array(newest, "cleanups"), started, cancel);
        interrupt(job, result, cancel ? PB_ERROR_CANCELLED : PB_ERROR_INTERRUPTED, message);
    }

    JsonNode *error = get_member(result, "error", JSON_TYPE_OBJECT);
    remains->result = pb_json_to_text(result, FALSE);
    remains->digest = g_strdup(get_string(result, "digest"));
    remains->state = g_strdup(get_string(result, "state"));
    remains->exit_code = (int)get_number(result, "exit_code", PB_STATUS_REFUSED);
    remains->code = g_strdup(get_string(error, "code"));
    remains->message = g_strdup(get_string(error, "message"));
}

void pb_record_recover(const char *job, const char *text, gsize length, PbRecordRemains *remains)
{
    conclude(job, text, length, NULL, remains);
}

void pb_record_cancel(const char *job, const char *text, gsize length, const char *message,
                      PbRecordRemains *remains)
{
    conclude(job, text, length, message, remains);
}

void pb_record_add_changes(PbRecordRemains *remains, const char *changes)
{
    g_autoptr(JsonNode) result = pb_scan_stored_json(remains->result, strlen(remains->result));
    JsonNode *error = get_member(result, "error", JSON_TYPE_OBJECT);
    JsonNode *member = error ? pb_scan_stored_json(changes, strlen(changes)) : NULL;

    if (!member)
        return;
    json_object_set_member(json_node_get_object(result), "changes", member);
    if (get_string(member, "undo")) {
        g_autofree char *before = remains->message;

        remains->message = g_strdup_printf("%s; \"%s\" puts back the files that it changed", before,
                                           get_string(member, "undo"));
        json_object_set_string_member(json_node_get_object(error), "message", remains->message);
    }
    g_free(remains->result);
    remains->result = pb_json_to_text(result, FALSE);
}

void pb_record_header_clear(PbRecordHeader *header)
{
    g_free(header->key);
    g_free(header->request);
}

void pb_record_remains_clear(PbRecordRemains *remains)
{
    g_free(remains->result);
    g_free(remains->digest);
    g_free(remains->state);
    g_free(remains->code);
    g_free(remains->message);
}
