/* The polkit rule that allows one user exactly the steps of one job. It compares every detail that
 * the broker gave polkit, and leaves out each step of which those do not tell enough. A requester's
 * text stands in it only as escaped ASCII, within one line. */
#pragma once

#include "agent-client/connection/preview.h"

/* A sentence for each step and file that no rule can cover, with the cause. */
GStrv pb_rule_list_gaps(const PbPreview *preview);

/* NULL if it would cover nothing. */
char *pb_rule_write(const PbPreview *preview, const char *job);

/* Its name sorts after those of a site's own rules. */
char *pb_rule_make_path(const char *job);
