#include "api/retry.h"

#include "api/replies.h"
#include "base/lookup.h"
#include "base/scan.h"
#include "job/registry.h"
#include "plan/language/bounds.h"
#include "plan/language/request.h"

#include <string.h>

enum {
    MAX_MARK_BYTES = 4 * PB_MAX_ID_CHARACTERS,
};

void pb_retry_marks_clear(PbRetryMarks *marks)
{
    g_free(marks->key);
    g_free(marks->hash);
    g_free(marks->older_hash);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PbRetryMarks, pb_retry_marks_clear)

static char *make_key(uid_t uid, const char *id)
{
    g_autofree char *scoped = g_strdup_printf("%u:%s", uid, id);

    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, scoped, -1);
}

void pb_retry_read_marks(PbRetryMarks *marks, const char *text, uid_t uid)
{
    g_autoptr(JsonNode) json = pb_scan_json(text, strlen(text), NULL);
    JsonObject *request = json && JSON_NODE_HOLDS_OBJECT(json) ? json_node_get_object(json) : NULL;
    const char *id = pb_lookup_string(request, "id");
    const char *source = pb_lookup_string(request, "source");

    if (!*id)
        return;
    marks->key = make_key(uid, id);
    if (!*source) {
        marks->hash = pb_request_hash_json(json);
        return;
    }
    marks->hash = pb_request_hash_source(source);
    marks->is_reference = json_object_get_size(request) == 2;
    json_object_remove_member(request, "source");
    marks->older_hash = pb_request_hash_json(json);
}

const PbEntry *pb_retry_find_id(const PbRetryMarks *marks)
{
    return marks->key ? pb_store_find_key(pb_registry_get_store(), marks->key) : NULL;
}

gboolean pb_retry_is_same(const PbRetryMarks *marks, const PbEntry *entry)
{
    const char *kept = pb_entry_get_header(entry)->request;

    return kept && (g_strcmp0(kept, marks->hash) == 0 || g_strcmp0(kept, marks->older_hash) == 0);
}

void pb_retry_refuse_as_unknown(PbCall *call)
{
    pb_call_fail(call, PB_ERROR_NOT_FOUND,
                 "you have no job with this id and source; send the whole request");
}

void pb_retry_find(PbCall *call)
{
    g_auto(PbRetryMarks) marks = {NULL};
    const PbEntry *entry;
    const char *source;
    const char *id;

    g_variant_get(pb_call_get_arguments(call), "(&s&s)", &id, &source);
    if (g_variant_get_size(pb_call_get_arguments(call)) <= 2 * (MAX_MARK_BYTES + sizeof(guint32))) {
        marks.key = make_key(pb_call_get_uid(call), id);
        marks.hash = pb_request_hash_source(source);
    }
    pb_call_drop_arguments(call);
    entry = pb_retry_find_id(&marks);
    if (!entry || !pb_retry_is_same(&marks, entry)) {
        pb_retry_refuse_as_unknown(call);
        return;
    }
    pb_call_set_job(call, pb_entry_get_job(entry));
    pb_call_answer_with(call, pb_reply_path);
}
