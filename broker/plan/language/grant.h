/* A request for a grant: for a time, the requester's plans run without a question. */
#pragma once

#include "plan/language/member.h"

typedef struct {
    guint seconds;
    GStrv users;         /* the identities, besides the requester's own */
    gboolean opaque;     /* it covers opaque and changeable steps */
    gboolean background; /* and those that may leave processes */
    gboolean terminal;   /* and those with a terminal; only with `opaque` */
    gboolean attached;   /* it ends when its requester leaves the bus */
} PbGrantTerms;

/* Reads a request's member "grant". */
PbGrantTerms *pb_grant_terms_read(JsonNode *json, GError **error);
void pb_grant_terms_free(PbGrantTerms *terms);

/* Writes its members into an object that has been begun. 0 seconds and no users are left out. */
void pb_grant_terms_write(GString *out, const PbGrantTerms *terms);
