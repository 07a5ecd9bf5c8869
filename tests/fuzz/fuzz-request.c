/* Any bytes give either a plan or a printable error. A plan's rendering says all that it does, its
 * tree is another spelling of it, and its dialog holds nothing that an agent could read as markup.
 */
#include "base/json.h"
#include "base/scan.h"
#include "plan/language/bounds.h"
#include "plan/language/filling.h"
#include "plan/language/line.h"
#include "plan/show/dialog.h"
#include "plan/show/outline.h"
#include "plan/show/render.h"
#include "tests/unit/plans.h"
#include "tests/unit/read-back.h"

#include <stdint.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void assert_refusal(const GError *error)
{
    g_assert_true(error->domain == PB_ERROR);
    g_assert_true(error->code == PB_ERROR_INVALID_REQUEST ||
                  error->code == PB_ERROR_LIMIT_EXCEEDED);
    g_assert_true(error->message[0] == '/' || g_str_has_prefix(error->message, "top level: ") ||
                  g_pattern_match_simple("line *, column *: *", error->message));
    pbt_assert_printable(error->message, FALSE);
}

/* What the scan lets through, the writer gives back as one printable line that passes it again. */
static void assert_json_survives(const char *text, gsize length)
{
    g_autoptr(JsonNode) node = pb_scan_json(text, length, NULL);
    g_autofree char *written = node ? pb_json_to_text(node, FALSE) : NULL;
    g_autoptr(JsonNode) again = written ? pb_scan_json(written, strlen(written), NULL) : NULL;

    if (written) {
        g_assert_nonnull(again);
        pbt_assert_printable(written, FALSE);
    }
}

static void assert_plain_path(const char *path)
{
    g_autofree char *closed = g_strconcat(path, path[1] ? "/" : "", NULL);

    g_assert_cmpint(path[0], ==, '/');
    g_assert_cmpuint(strlen(path), <=, PB_MAX_PATH_BYTES);
    g_assert_true(!strstr(closed, "//") && !strstr(closed, "/./") && !strstr(closed, "/../"));
}

static void assert_place(const PbContext *context, const PbAccount *account, const char *opened)
{
    assert_plain_path(context->directory);
    if (opened)
        assert_plain_path(opened);
    if (context->workspace) {
        assert_plain_path(context->workspace);
        g_assert_false(account->is_root);
        g_assert_true(!opened || g_str_has_prefix(opened, PB_SANDBOX_WORKSPACE "/"));
    }
}

static void assert_places(const PbPlan *plan)
{
    for (guint i = 0; i < pb_plan_count_steps(plan); i++) {
        const PbStep *step = pb_plan_get_step(plan, i);

        assert_place(step->context, step->account, step->path);
        g_assert_true(!step->escalated ||
                      !g_environ_getenv((char **)step->context->environment, "PATH"));
        g_assert_true(step->node->op != PB_OP_SYSTEM || (step->flags & PB_FLAG_OPAQUE));
    }
    for (guint i = 0; i < pb_plan_count_files(plan); i++) {
        const PbFile *file = pb_plan_get_file(plan, i);

        assert_place(file->context, file->account, file->path);
    }
}

/* Shorthands count as nodes only once they are spelled out. */
static void assert_tree_is_the_plan(const PbPlan *plan, const char *rendering)
{
    g_autofree char *tree =
        g_strdup_printf("{\"timeout\":%u,\"plan\":%s}", pb_plan_get_options(plan)->timeout,
                        pb_request_get_tree(pb_plan_get_request(plan)));
    g_autoptr(GError) error = NULL;
    g_autoptr(PbPlan) again = pbt_plan_bind(tree, strlen(tree), &error);
    g_autofree char *second = again ? pb_render_plan(again, PB_RENDER_WHOLE) : NULL;

    if (!g_error_matches(error, PB_ERROR, PB_ERROR_LIMIT_EXCEEDED))
        g_assert_cmpstr(second, ==, rendering);
}

/* The bits of `choice` say which steps and files need the answer. */
static void assert_dialog(const PbPlan *plan, const PbSequel *sequel, guint choice)
{
    const guint count = MAX(pb_plan_count_steps(plan), pb_plan_count_files(plan));
    g_autofree gboolean *needed = g_new(gboolean, count);
    gboolean whole;

    for (guint i = 0; i < count; i++)
        needed[i] = (choice >> (i % 8)) & 1;

    g_autofree char *text = pb_dialog_render(plan, &(PbNeeds){needed, needed, sequel}, &whole);
    pbt_assert_printable(text, TRUE);
    g_assert_null(strpbrk(text, "&<"));
    g_assert_cmpint(g_str_has_prefix(text, "NOT SHOWN"), ==, !whole);
}

static void set_all(PbValues *values, const PbNode *node, const char *text)
{
    g_autoptr(GPtrArray) fields = node->op == PB_OP_READ ? pb_line_split(node, text) : NULL;

    for (guint i = 0; pb_node_get_set_name(node, i); i++)
        pb_values_set(values, pb_node_get_set_name(node, i),
                      pb_strings_of(g_strdup(fields ? fields->pdata[i] : text)), NULL);
    for (guint i = 0; i < node->children->len; i++)
        set_all(values, node->children->pdata[i], text);
}

/* Whatever the values are, what they fill in is refused, or is shown as safely as any plan. Every
 * value is the request's reason, or a field of it. A plan that fills nothing in is shown around its
 * own steps, as when a diff is out of date. */
static void assert_later_question(const PbPlan *plan, guint choice)
{
    const PbFlow *flow = pb_plan_get_flow(plan);
    const char *reason = pb_plan_get_options(plan)->reason;
    g_autofree PbPast *pasts = g_new0(PbPast, pb_plan_count_steps(plan));
    g_autoptr(PbValues) values = pb_values_new();
    PbEvaluation evaluation = pb_evaluation_begin(values, NULL);

    set_all(values, flow->node, reason ? reason : "\xff*");

    g_autoptr(GPtrArray) fillings =
        pb_fillings_foresee(pb_plan_get_compiled(plan), flow, flow, values);
    g_ptr_array_extend_and_steal(fillings,
                                 pb_fillings_lead(pb_plan_get_compiled(plan), flow, &evaluation));

    PbRequest *request = fillings->len > 0
                             ? pb_fillings_to_request(fillings, pb_plan_get_request(plan), NULL)
                             : NULL;
    g_autoptr(PbPlan) filled = request ? pbt_plan_bind_request(request, NULL) : NULL;
    const PbSequel sequel = {filled ? filled : plan, 2, pasts};
    g_autoptr(PbRows) rows = pb_outline_sequel(plan, &sequel, PB_RENDER_WHOLE);
    g_autofree char *text = pb_rows_to_text(rows);

    pbt_assert_printable(text, TRUE);
    assert_places(sequel.filled);
    assert_dialog(plan, &sequel, choice);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(PbPlan) plan = pbt_plan_bind((const char *)data, size, &error);

    g_assert_true((plan == NULL) != (error == NULL));
    if (!plan) {
        assert_refusal(error);
        assert_json_survives((const char *)data, size);
        return 0;
    }

    g_autofree char *rendering = pb_render_plan(plan, PB_RENDER_WHOLE);
    g_autofree char *audited = pb_render_plan(plan, PB_RENDER_TEXT_AS_HASH);
    g_autofree char *summary = pb_render_summary(plan);

    pbt_assert_printable(rendering, TRUE);
    pbt_assert_printable(audited, TRUE);
    pbt_assert_printable(summary, FALSE);
    assert_dialog(plan, NULL, (guint)size);
    if (pb_plan_get_grant(plan))
        return 0;
    pbt_assert_reads_back(plan, rendering);
    assert_places(plan);
    assert_tree_is_the_plan(plan, rendering);
    assert_later_question(plan, (guint)size);
    return 0;
}
