/* An input as it travels to the relay on another host. */
#pragma once

#include "agent-client/request/input.h"

/* The result is floating. */
GVariant *pb_pack_input(const PbInput *input);

/* The SHA-256 of the members that are set. It is the same on every host, and a new member does not
 * change it for an input that lacks that member. */
char *pb_pack_hash_input(const PbInput *input);
/* Refuses what it does not know: a newer client's option must not be dropped in silence. */
gboolean pb_unpack_input(GVariant *packed, PbInput *input, GError **error);
