#include "agent-client/sudo/revision.h"

#include "plan/language/bounds.h"
#include "plan/language/tree.h"

#include <string.h>

enum {
    /* JSON's escapes, and other files, need the rest of a request. */
    MAX_TEXT_BYTES = PB_MAX_REQUEST_BYTES / 8,
    CONTEXT_LINES = 2,
};

typedef struct {
    const char *bytes;
    gsize length;
} Text;

static Text get_text(GBytes *bytes)
{
    const gsize length = g_bytes_get_size(bytes);

    return (Text){length > 0 ? g_bytes_get_data(bytes, NULL) : "", length};
}

static gboolean fits_plan(Text text)
{
    return text.length <= MAX_TEXT_BYTES && g_utf8_validate_len(text.bytes, text.length, NULL);
}

static void set_text(JsonObject *node, const char *name, Text text)
{
    g_autofree char *string = g_strndup(text.bytes, text.length);

    json_object_set_string_member(node, name, string);
}

static void redirect(JsonObject **plan, const char *path)
{
    JsonObject *target = json_object_new();

    json_object_set_string_member(target, "to", "file");
    json_object_set_string_member(target, "path", path);
    json_object_set_string_member(pb_tree_wrap(plan, "redirect"), "stream", "stdout");
    json_object_set_object_member(*plan, "target", target);
}

JsonObject *pb_revision_plan_fetch(const PbRevision *revision, const char *identity)
{
    JsonObject *plan = pb_tree_new_run((const char *[]){"cat", revision->path, NULL});

    if (revision->may_be_absent) {
        JsonObject *choice = pb_tree_new("if");

        json_object_set_object_member(
            choice, "if", pb_tree_new_run((const char *[]){"test", "-e", revision->path, NULL}));
        json_object_set_object_member(choice, "then", plan);
        plan = choice;
    }
    pb_tree_wrap_in_identity(&plan, identity);
    redirect(&plan, revision->copy);
    return plan;
}

/* `head` and `tail` count the bytes at either end of `text` that stay outside. This takes the rest
 * of the first and last line in, or the next ones. */
static void widen(Text text, gsize *head, gsize *tail)
{
    const char *before = *head > 0 ? memrchr(text.bytes, '\n', *head - 1) : NULL;
    const char *after = memchr(text.bytes + text.length - *tail, '\n', *tail);

    *head = before ? (gsize)(before + 1 - text.bytes) : 0;
    *tail = after ? (gsize)(text.bytes + text.length - after - 1) : 0;
}

static Text cut(Text text, gsize head, gsize tail)
{
    return (Text){text.bytes + head, text.length - head - tail};
}

static gboolean holds(Text text, Text part)
{
    return memmem(text.bytes, text.length, part.bytes, part.length) != NULL;
}

static gboolean occurs_once(Text text, gsize head, gsize tail)
{
    const Text part = cut(text, head, tail);

    return part.length > 0 && !holds(cut(text, 0, tail + 1), part) &&
           !holds(cut(text, head + 1, 0), part);
}

/* The lines from the first change to the last, and enough around them to find the place. */
static JsonObject *plan_edit(const char *path, Text before, Text after)
{
    const gsize shorter = MIN(before.length, after.length);
    gsize head = 0;
    gsize tail = 0;

    while (head < shorter && before.bytes[head] == after.bytes[head])
        head++;
    while (head + tail < shorter &&
           before.bytes[before.length - tail - 1] == after.bytes[after.length - tail - 1])
        tail++;
    for (guint lines = CONTEXT_LINES + 1; head + tail > 0; lines *= 2) {
        for (guint i = 0; i < lines; i++)
            widen(before, &head, &tail);
        if (occurs_once(before, head, tail))
            break;
    }
    if (before.length == 0 || !fits_plan(cut(before, head, tail)) ||
        !fits_plan(cut(after, head, tail)))
        return NULL;

    JsonObject *plan = pb_tree_new("edit-file");
    json_object_set_string_member(plan, "path", path);
    set_text(plan, "old", cut(before, head, tail));
    set_text(plan, "new", cut(after, head, tail));
    return plan;
}

/* In place, as sudoedit writes. */
static JsonObject *plan_rewrite(const char *path, Text after)
{
    JsonObject *plan = pb_tree_new("print");

    set_text(plan, "text", after);
    redirect(&plan, path);
    return plan;
}

JsonObject *pb_revision_plan_store(const PbRevision *revision, const char *identity,
                                   gboolean *is_shown)
{
    const Text after = get_text(revision->after);
    JsonObject *plan = revision->is_public && fits_plan(after)
                           ? NULL
                           : plan_edit(revision->path, get_text(revision->before), after);

    if (!plan && fits_plan(after))
        plan = plan_rewrite(revision->path, after);
    *is_shown = plan != NULL;
    if (!*is_shown) {
        plan = pb_tree_new_run((const char *[]){"cat", NULL});
        redirect(&plan, revision->path);
    }
    pb_tree_wrap_in_identity(&plan, identity);
    if (!*is_shown)
        json_object_set_string_member(pb_tree_wrap(&plan, "with-stdin-from"), "path",
                                      revision->copy);
    return plan;
}
