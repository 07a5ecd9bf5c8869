#include "job/result.h"

#include "base/json.h"
#include "job/proposal.h"
#include "plan/show/render.h"
#include "store/store.h"

#include <string.h>

enum {
    INLINE_BYTES = 256 * 1024,
};

static void add_items(GString *out, const PbStep *step, char **errors)
{
    pb_json_begin_array(out, "items");
    for (gsize i = 0; step->node->words[i]; i++) {
        const char *error = *errors ? *errors++ : "not-reached";

        pb_json_begin_object(out, NULL);
        pb_json_add_string(out, "item", step->node->words[i]);
        pb_json_add_boolean(out, "ok", g_str_equal(error, "ok"));
        pb_json_add_string(out, "error", g_str_equal(error, "ok") ? NULL : error);
        pb_json_end_object(out);
    }
    pb_json_end_array(out);
}

static void add_step(GString *out, const PbStep *step, const PbOutcome *outcome)
{
    const gboolean ran = outcome->state == PB_STEP_EXITED || outcome->state == PB_STEP_KILLED;

    pb_json_begin_object(out, NULL);
    pb_preview_add_step(out, step);
    pb_json_add_string(out, "state", PB_STEP_STATE_NAMES[outcome->state]);
    if (outcome->state == PB_STEP_EXITED)
        pb_json_add_int(out, "exit_code", outcome->status);
    if (outcome->state == PB_STEP_KILLED)
        pb_json_add_int(out, "signal", outcome->status - PB_STATUS_SIGNAL);
    if (ran)
        pb_json_add_int(out, "duration_ms", outcome->duration_ms);
    if (outcome->leftovers > 0)
        pb_json_add_int(out, "leftovers_ended", outcome->leftovers);
    pb_json_add_string(out, "limit_hit", outcome->limit_hit);
    pb_json_add_string(out, "error", outcome->error);
    if (outcome->item_errors)
        add_items(out, step, outcome->item_errors);
    pb_json_end_object(out);
}

char *pb_result_format_step(const PbStep *step, const PbOutcome *outcome)
{
    GString *out = g_string_new(NULL);

    add_step(out, step, outcome);
    return g_string_free(out, FALSE);
}

static void add_approval(GString *out, const PbResult *result)
{
    g_autofree char *command = g_strconcat("planctl approve ", result->job, NULL);
    const gint64 left = result->approval_expires - g_get_monotonic_time();

    pb_json_begin_object(out, "approval");
    pb_json_add_string(out, "via", result->no_dialog ? "console" : "dialog");
    pb_json_add_string(out, "why", result->no_dialog);
    pb_json_add_string(out, "command", command);
    pb_json_add_int(out, "expires_in", MAX(left + G_TIME_SPAN_SECOND - 1, 0) / G_TIME_SPAN_SECOND);
    pb_json_end_object(out);
}

static void add_end(GString *out, const PbResult *result)
{
    pb_json_add_int(out, "exit_code", result->exit_code);
    if (!result->error.code)
        return;
    pb_json_begin_object(out, "error");
    pb_json_add_string(out, "code", pb_error_get_info(result->error.code)->name);
    pb_json_add_string(out, "message", result->error.message);
    pb_json_end_object(out);
}

char *pb_result_format(const PbResult *result)
{
    g_autofree char *summary = pb_render_summary(result->plan);
    GString *out = g_string_new("{");

    pb_json_add_string(out, "job", result->job);
    pb_json_add_string(out, "digest", result->digest);
    pb_json_add_string(out, "state", PB_JOB_STATE_NAMES[result->state]);
    if (result->state > PB_JOB_RUNNING)
        add_end(out, result);
    if (result->state == PB_JOB_PENDING && result->approval_expires)
        add_approval(out, result);
    pb_json_add_string(out, "authorized_by", result->authorized_by);
    pb_json_add_string(out, "approver", result->approver);
    pb_json_add_string(out, "requester", pb_plan_get_requester(result->plan)->name);
    pb_json_add_string(out, "label", pb_plan_get_options(result->plan)->label);
    pb_json_add_int(out, "created", result->created / G_TIME_SPAN_SECOND);
    pb_json_add_string(out, "summary", summary);
    pb_json_begin_array(out, "steps");
    for (guint i = 0; i < pb_plan_count_steps(result->plan); i++)
        add_step(out, pb_plan_get_step(result->plan, i), &result->outcomes[i]);
    pb_json_end_array(out);
    pb_json_end_object(out);
    return g_string_free(out, FALSE);
}

static void append_kept(GString *text, const PbOutput *output, guint64 offset, gsize most)
{
    g_autoptr(GBytes) bytes = pb_output_read(output, offset, most);

    if (g_bytes_get_size(bytes) > 0)
        g_string_append_len(text, g_bytes_get_data(bytes, NULL), (gssize)g_bytes_get_size(bytes));
}

static const char *name_member(GString *buffer, const char *stream, const char *suffix)
{
    g_string_printf(buffer, "%s_%s", stream, suffix);
    return buffer->str;
}

static void add_stream(GString *out, const char *stream, const PbOutput *output)
{
    const guint64 total = pb_output_get_total(output);
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GString) name = g_string_new(NULL);
    guint64 from = 0;
    guint64 to = 0;
    const gboolean gap = pb_output_get_gap(output, &from, &to);

    append_kept(text, output, 0, INLINE_BYTES / 2);
    const guint64 tail = MAX(MAX(text->len, to), total - MIN(total, INLINE_BYTES / 2));
    append_kept(text, output, tail, INLINE_BYTES / 2);

    pb_json_add_bytes(out, stream, text->str, text->len);
    pb_json_add_int(out, name_member(name, stream, "bytes"), (gint64)total);
    pb_json_add_boolean(out, name_member(name, stream, "truncated"), text->len < total);
    if (gap) {
        pb_json_begin_object(out, name_member(name, stream, "dropped"));
        pb_json_add_int(out, "from", (gint64)from);
        pb_json_add_int(out, "to", (gint64)to);
        pb_json_end_object(out);
    }
}

char *pb_result_add_output(const char *result, PbOutput *const outputs[2])
{
    GString *out = g_string_new_len(result, (gssize)(strlen(result) - strlen("}")));

    for (guint i = 0; PB_STREAM_NAMES[i]; i++)
        add_stream(out, PB_STREAM_NAMES[i], outputs[i]);
    pb_json_end_object(out);
    return g_string_free(out, FALSE);
}
