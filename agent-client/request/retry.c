#include "agent-client/request/retry.h"

#include "agent-client/connection/broker.h"
#include "agent-client/request/pack.h"
#include "agent-client/request/prepare.h"
#include "base/json.h"
#include "base/lookup.h"
#include "base/scan.h"
#include "plan/language/request.h"

#include <string.h>

/* The job store keeps a hash of this one, so the recipe must stay as it is. */
static char *hash_input(const PbInput *input, JsonNode *document)
{
    g_autofree char *document_hash = document ? pb_request_hash_json(document) : NULL;
    PbInput given = *input;

    given.json = document_hash;
    return pb_pack_hash_input(&given);
}

static PbDraft *refer_to_job(const char *id, const char *source, gboolean reads_stdin)
{
    GString *reference = g_string_new("{");

    pb_json_add_string(reference, "id", id);
    pb_json_add_string(reference, "source", source);
    pb_json_end_object(reference);

    const PbDraft draft = {g_string_free(reference, FALSE), g_new0(char *, 1), reads_stdin};
    return g_memdup2(&draft, sizeof draft);
}

/* A draft is an object with members, whichever planctl made it. */
static void add_source(PbDraft *draft, const char *source)
{
    GString *request = g_string_new("{");

    pb_json_add_string(request, "source", source);
    g_string_append_printf(request, ",%s", draft->request + (*draft->request == '{'));
    g_free(draft->request);
    draft->request = g_string_free(request, FALSE);
}

static gboolean reads_stdin(const PbInput *input, JsonObject *document)
{
    JsonObject *plan = pb_lookup_object(document, "plan");

    return input->forward_stdin || input->terminal ||
           (document && pb_input_plan_reads_stdin(plan ? plan : document));
}

PbDraft *pb_retry_prepare_draft(PbConnection *broker, const PbInput *input, GError **error)
{
    g_autoptr(JsonNode) node =
        input->json ? pb_scan_json(input->json, strlen(input->json), NULL) : NULL;
    JsonObject *document = node && JSON_NODE_HOLDS_OBJECT(node) ? json_node_get_object(node) : NULL;
    const char *id = input->id ? input->id : pb_lookup_string(document, "id");
    const char *own_source = pb_lookup_string(document, "source");

    /* What is wrong with these is said where the request is made. */
    if (!*id || !g_utf8_validate(id, -1, NULL) || (input->json && !document))
        return pb_prepare_draft(broker, input, error);

    g_autofree char *source = *own_source ? g_strdup(own_source) : hash_input(input, node);
    const PbJobSearch search = pb_broker_find(broker, id, source, error);

    if (search == PB_JOB_SEARCH_FAILED)
        return NULL;
    if (search == PB_JOB_SEARCH_FOUND)
        return refer_to_job(id, source, reads_stdin(input, document));

    PbDraft *draft = pb_prepare_draft(broker, input, error);
    if (draft && search == PB_JOB_SEARCH_NONE && !*own_source)
        add_source(draft, source);
    return draft;
}
