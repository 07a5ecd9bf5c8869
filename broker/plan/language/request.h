/* The one constructor. It trusts nothing, and gives a request that is valid as a whole, compiled
 * and immutable, or an error that names the place and the fix. It does no I/O. */
#pragma once

#include "plan/language/compile.h"
#include "plan/language/grant.h"

#include <json-glib/json-glib.h>

typedef struct PbRequest PbRequest;

typedef struct {
    const char *reason; /* these four may be NULL */
    const char *label;
    const char *id;
    const char *parent; /* the job of whose step the requester says that it is a process */
    guint timeout;
    gboolean ask;
    gboolean terminal; /* each command gets one */
    gboolean atomic;   /* from its keep */
} PbRequestOptions;

/* `extra_environment` is the configuration's AllowEnvironment, or NULL. */
PbRequest *pb_request_new(const char *text, gsize length, const char *const *extra_environment,
                          GError **error);
/* Its second half, for steps and files of `whole` that were filled in: `root`, which it takes, has
 * each beneath copies of its settings. Such a request is shown and authorized, and gives a run its
 * steps, but its own order means nothing. `bytes` is roughly what `root` takes. */
PbRequest *pb_request_new_filled(const PbRequest *whole, PbNode *root, gsize bytes, GError **error);
void pb_request_free(PbRequest *request);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PbRequest, pb_request_free)

/* The constructor's first check, for a caller that wants to refuse sooner. */
gboolean pb_request_check_size(gsize length, GError **error);

const PbRequestOptions *pb_request_get_options(const PbRequest *request);
const PbCompiled *pb_request_get_compiled(const PbRequest *request);
/* 0 unless it was filled in. */
gsize pb_request_get_filled_bytes(const PbRequest *request);

/* NULL unless it asks for a grant. Such a request has no step, and no tree. */
const PbGrantTerms *pb_request_get_grant(const PbRequest *request);

/* The plan as one JSON tree, with the request's shorthands spelled out as nodes. */
const char *pb_request_get_tree(const PbRequest *request);

/* Equal for two requests that differ only in white space and the order of members, and for two with
 * the same "source". */
const char *pb_request_get_hash(const PbRequest *request);
/* That of any request with this "source". */
char *pb_request_hash_source(const char *source);
/* That of a request without one. */
char *pb_request_hash_json(JsonNode *json);

/* Whether the plan reads from the requester, as one with a terminal does. */
gboolean pb_request_reads_requester(const PbRequest *request);
