/* Reads the file helper's answer to a glob. It trusts nothing about the answer. */
#pragma once

#include <glib.h>

/* The words of a glob, each of which is in `patterns` and, as it stands, in `texts`. For each with
 * a wildcard, `answer` has the names and then an empty one, each with a NUL. An answer that is cut
 * off is refused, since its last name could be another file's. It is NULL where nobody looked. */
GPtrArray *pb_findings_read(const GPtrArray *patterns, const GPtrArray *texts,
                            const GString *answer, GError **error);
