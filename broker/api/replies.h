/* The replies about a call's job, from memory while it lives and from the store after. They are
 * PbReplyBuilder, and trust that the caller may see the job. */
#pragma once

#include "bus/call.h"

GVariant *pb_reply_path(PbCall *call, GError **error);
GVariant *pb_reply_streams(PbCall *call, GError **error);
GVariant *pb_reply_framed_streams(PbCall *call, GError **error);
GVariant *pb_reply_result(PbCall *call, GError **error);
GVariant *pb_reply_result_and_cursor(PbCall *call, GError **error);
GVariant *pb_reply_preview(PbCall *call, GError **error);
GVariant *pb_reply_output(PbCall *call, GError **error);

/* The same for a job that does not exist and one that the caller may not see. */
gboolean pb_reply_fail_not_found(const char *job, GError **error);
