#include "plan/show/render.h"

#include "plan/show/phrase.h"

#include <string.h>

enum {
    INDENT = 2,
    DETAIL_INDENT = 5,
    SUMMARY_CHARACTERS = 160,
};

typedef struct {
    const PbPlan *plan;
    PbRenderMode mode;
    const char *directory; /* goes without saying on each step */
    GString *out;
} Renderer;

static void render_flow(const Renderer *renderer, const PbFlow *flow, int indent);

static void begin_line(const Renderer *renderer, int indent)
{
    for (int i = 0; i < indent; i++)
        g_string_append_c(renderer->out, ' ');
}

static void add_line(const Renderer *renderer, int indent, const char *line)
{
    begin_line(renderer, indent);
    g_string_append(renderer->out, line);
    g_string_append_c(renderer->out, '\n');
}

static void render_text(const Renderer *renderer, const char *text, char mark, int indent)
{
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);

    if (renderer->mode == PB_RENDER_TEXT_AS_HASH) {
        g_autofree char *digest = pb_render_digest(text);

        g_ptr_array_add(lines, g_strdup_printf("(%zu bytes, %s)", strlen(text), digest));
    } else {
        pb_phrase_text(lines, text, mark, PB_TEXT_PLAIN, G_MAXUINT);
    }
    for (guint i = 0; i < lines->len; i++)
        add_line(renderer, indent, g_ptr_array_index(lines, i));
}

static void render_step(const Renderer *renderer, const PbStep *step, int indent)
{
    const PbContext *context = step->context;
    g_autofree char *line = pb_render_step(step);
    GString *out = renderer->out;

    g_string_append_printf(out, "%*s%u. %s", indent, "", step->number, line);
    if (step->command && !g_str_equal(context->directory, renderer->directory)) {
        g_string_append(out, " (in ");
        pb_text_append_word(out, context->directory, PB_TEXT_PLAIN);
        g_string_append_c(out, ')');
    }
    g_string_append_c(out, '\n');

    indent += DETAIL_INDENT;
    if (context->workspace) {
        begin_line(renderer, indent);
        pb_phrase_sandbox(out, context, PB_TEXT_PLAIN);
        g_string_append_c(out, '\n');
    }
    for (gsize i = 0; step->command && context->environment[i]; i++) {
        begin_line(renderer, indent);
        pb_phrase_variable(out, context->environment[i], PB_TEXT_PLAIN);
        g_string_append_c(out, '\n');
    }
    if (step->node->old)
        render_text(renderer, step->node->old, '-', indent);
    if (step->node->text)
        render_text(renderer, step->node->text, step->node->old ? '+' : '|', indent);
}

static void render_block(const Renderer *renderer, const char *heading, const PbFlow *flow,
                         int indent)
{
    add_line(renderer, indent, heading);
    for (guint i = 0; i < flow->children->len; i++)
        render_flow(renderer, pb_flow_child(flow, i), indent + INDENT);
}

static void render_modifier(const Renderer *renderer, const PbFlow *flow, int indent)
{
    begin_line(renderer, indent);
    pb_phrase_modifier(renderer->out, renderer->plan, flow, PB_TEXT_PLAIN);
    g_string_append(renderer->out, ":\n");
    if (flow->node->text)
        render_text(renderer, flow->node->text, '|', indent + INDENT);
    render_flow(renderer, pb_flow_child(flow, 0), indent + INDENT);
}

static void render_flow(const Renderer *renderer, const PbFlow *flow, int indent)
{
    switch (flow->kind) {
    case PB_FLOW_STEP:
        render_step(renderer, pb_plan_get_step(renderer->plan, flow->first_step), indent);
        break;
    case PB_FLOW_SEQ:
        render_block(renderer, "in order, stopping at the first failure:", flow, indent);
        break;
    case PB_FLOW_ALT:
        render_block(renderer, "in order, stopping at the first success:", flow, indent);
        break;
    case PB_FLOW_EACH:
        render_block(renderer, "in order, whatever fails:", flow, indent);
        break;
    case PB_FLOW_PIPE:
        render_block(renderer,
                     flow->node->pipefail ? "pipe, failing if a stage fails:"
                                          : "pipe, with the last stage's status:",
                     flow, indent);
        break;
    case PB_FLOW_FINALLY:
        add_line(renderer, indent, "first:");
        render_flow(renderer, pb_flow_child(flow, 0), indent + INDENT);
        add_line(renderer, indent, "and however that ends:");
        render_flow(renderer, pb_flow_child(flow, 1), indent + INDENT);
        break;
    case PB_FLOW_REDIRECT:
    case PB_FLOW_INPUT:
    case PB_FLOW_ACCEPT:
    case PB_FLOW_LIMITS:
        render_modifier(renderer, flow, indent);
        break;
    }
}

char *pb_render_plan(const PbPlan *plan, PbRenderMode mode)
{
    const char *shared = pb_phrase_find_shared_directory(plan);
    Renderer renderer = {plan, mode, "/", g_string_new(NULL)};

    if (shared && pb_plan_count_steps(plan) > 1 && !g_str_equal(shared, "/")) {
        renderer.directory = shared;
        g_string_append(renderer.out, "in ");
        pb_text_append_word(renderer.out, shared, PB_TEXT_PLAIN);
        g_string_append(renderer.out, ":\n");
    }
    render_flow(&renderer, pb_plan_get_flow(plan), 0);
    return g_string_free(renderer.out, FALSE);
}

char *pb_render_digest(const char *rendering)
{
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, rendering, -1);

    return g_strconcat("sha256:", hash, NULL);
}

char *pb_render_step(const PbStep *step)
{
    GString *out = g_string_new(NULL);

    pb_phrase_identity(out, step->account, PB_TEXT_PLAIN);
    g_string_append_c(out, ' ');
    pb_phrase_step(out, step, PB_TEXT_PLAIN);
    return g_string_free(out, FALSE);
}

char *pb_render_summary(const PbPlan *plan)
{
    g_autofree char *first = pb_render_step(pb_plan_get_step(plan, 0));
    const guint more = pb_plan_count_steps(plan) - 1;
    GString *out = g_string_new(first);

    if (g_utf8_strlen(first, -1) > SUMMARY_CHARACTERS) {
        g_string_truncate(out,
                          (gsize)(g_utf8_offset_to_pointer(first, SUMMARY_CHARACTERS) - first));
        g_string_append(out, " (cut)");
    }
    if (more > 0)
        g_string_append_printf(out, " (and %u more step%s)", more, more > 1 ? "s" : "");
    return g_string_free(out, FALSE);
}
