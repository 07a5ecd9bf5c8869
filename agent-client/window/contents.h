/* The lines of a job's plan, and of its changes. Every span of every row of a preview is in them,
 * so the digest of those rows is the digest of what is shown. Only the broker's fixed words are
 * translated. */
#pragma once

#include "agent-client/connection/preview.h"
#include "agent-client/window/line.h"

#include <gio/gio.h>

/* Each gives a list of PbLine. The second is for a plan that is no job yet, and the third takes
 * what the method Changes gave. */
GListModel *pb_contents_of_plan(const PbPreview *preview, const PbSnapshot *job);
GListModel *pb_contents_of_rows(const PbPreview *preview);
GListModel *pb_contents_of_changes(JsonObject *changes);
