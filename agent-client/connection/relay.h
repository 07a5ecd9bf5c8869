/* What planctl says to "planctl relay" on another host, over ssh's standard input and output.
 *
 * The relay writes one line of greeting, after whatever the login shell printed. From then on both
 * sides write D-Bus messages. The relay passes calls on to its system bus, as the user that ssh
 * logged in, and so holds no power of its own. It answers these calls itself:
 *
 *   Prepare(a{sv} input) -> (s request, as notes, b reads_stdin)
 *   PrepareForTool                the same, with advice for PB_AUDIENCE_TOOL
 *   Open(s request) -> (o job)    Stream, with the pipes kept in the relay; once a connection
 *   OpenWith(s request, as options) -> (o job, b framed)
 *                                 StreamWith likewise, or Stream where the daemon is too old
 *   Read(u fd) -> (ay bytes)      none at the end of the stream; 0 has the counts of framed input
 *   Write(ay bytes) -> (b open)   none closes the plan's standard input */
#pragma once

#include <glib.h>

#define PB_RELAY_GREETING "planctl relay 1\n"
#define PB_RELAY_INTERFACE "org.planbroker.Relay1"

enum {
    PB_RELAY_CHUNK_BYTES = 1024 * 1024,
    /* A relay that holds a job's pipes lets go after this long without a call, lest a connection
     * that died unnoticed hold up the job's output. */
    PB_RELAY_SILENCE_SECONDS = 60,
};

/* A command line as one word that means nothing to any shell, and back. */
char *pb_relay_pack_words(const char *const *words);
GStrv pb_relay_unpack_words(const char *packed);
