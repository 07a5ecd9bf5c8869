#include "tests/unit/plans.h"

#include "base/text.h"
#include "plan/bound/inspection.h"
#include "plan/bound/reach.h"
#include "plan/bound/spots.h"
#include "plan/bound/writes.h"
#include "plan/show/render.h"
#include "tests/system/harness-private.h"

static const PbAccount ACCOUNTS[] = {
    {(char *)"alice", (char *)"/home/alice", 1000, 1000},
    {(char *)"bob", (char *)"/data/homes/bob", 1001, 1001},
    {(char *)"root", (char *)"/root", 0, 0, TRUE},
    {(char *)"toor", (char *)"/root", 0, 0, TRUE},
    {(char *)"planbroker", (char *)"/nonexistent", 990, 990, TRUE},
    {(char *)"postgres", (char *)"/var/lib/postgresql", 991, 991},
    {(char *)"service", (char *)"/nonexistent", 992, 992},
};

static PbAccount *copy_account(const PbAccount *account)
{
    return pb_account_new(account->name, account->home, account->uid, account->gid,
                          account->is_root);
}

static PbSight look(const char *path, uid_t identity)
{
    const char *name = strrchr(path, '/') + 1;
    PbSight sight = {
        g_str_has_prefix(name, "missing") ? PB_SIGHT_MISSING : PB_SIGHT_PROGRAM,
        pb_path_is_within(path, "/home") || pb_path_is_within(path, "/tmp"),
    };

    g_strlcpy(sight.real_name, name + (g_str_has_prefix(name, "link-to-") ? strlen("link-to-") : 0),
              sizeof sight.real_name);
    return sight;
}

static PbLogSight look_at_log(const char *path, const PbAccount *requester)
{
    return PB_LOG_SEEN;
}

static void find_program(const PbCompiledStep *step, PbProgram *program)
{
    g_autofree char *path =
        step->path ? g_strdup(step->path) : g_strconcat("/usr/bin/", step->node->words[0], NULL);
    const PbSight sight = look(path, 0);

    program->changeable = sight.changeable;
    program->missing = sight.kind == PB_SIGHT_MISSING;
    if (program->missing)
        return;
    program->real_name = g_strdup(sight.real_name);
    program->path = g_steal_pointer(&path);
}

/* This machine has no file to compare with. */
static void drop_diffs(const GPtrArray *effects)
{
    for (guint i = 0; i < effects->len; i++)
        g_ptr_array_set_size(((PbEffects *)effects->pdata[i])->diffs, 0);
}

static PbFacts *gather_facts(const PbCompiled *compiled)
{
    PbFacts *facts =
        pb_facts_new(copy_account(&ACCOUNTS[0]), compiled->steps->len, compiled->files->len);

    for (gsize i = 0; i < G_N_ELEMENTS(ACCOUNTS); i++)
        g_hash_table_insert(facts->accounts, g_strdup(ACCOUNTS[i].name),
                            copy_account(&ACCOUNTS[i]));
    for (guint i = 0; i < compiled->steps->len; i++) {
        const PbCompiledStep *step = &g_array_index(compiled->steps, PbCompiledStep, i);

        if (step->node->op == PB_OP_RUN || step->node->op == PB_OP_SYSTEM)
            find_program(step, &g_array_index(facts->programs, PbProgram, i));
    }
    pb_reach_trace(facts, compiled, "/usr/bin", look);
    pb_inspection_classify(facts, compiled, look_at_log);
    pb_spots_find(facts, compiled);
    pb_writes_find(facts, compiled);
    drop_diffs(facts->step_effects);
    drop_diffs(facts->file_effects);
    return facts;
}

PbRequest *pbt_plan_read(const char *text, gsize length, GError **error)
{
    static const char *const ALLOWED[] = {"TEST_*", "LD_PRELOAD", "http_proxy", NULL};

    return pb_request_new(text, length, ALLOWED, error);
}

PbPlan *pbt_plan_bind_request(PbRequest *request, GError **error)
{
    return pb_plan_bind(request, gather_facts(pb_request_get_compiled(request)), error);
}

PbPlan *pbt_plan_bind(const char *text, gsize length, GError **error)
{
    PbRequest *request = pbt_plan_read(text, length, error);

    return request ? pbt_plan_bind_request(request, error) : NULL;
}

static PbPlan *require_plan(const char *text)
{
    g_autoptr(GError) error = NULL;
    PbPlan *plan = pbt_plan_bind(text, strlen(text), &error);

    if (!plan)
        g_error("%.500s was refused: %s", text, error->message);
    return plan;
}

PbPlan *pbt_plan(const char *format, ...)
{
    PBT_FORMATTED(text, pbt_json_valist, format);

    return require_plan(text);
}

PbPlan *pbt_plan_command(const char *user, const char *directory, const char *line)
{
    g_autoptr(JsonNode) words = json_node_new(JSON_NODE_ARRAY);
    g_auto(GStrv) argv = NULL;

    if (!g_shell_parse_argv(line, NULL, &argv, NULL))
        g_error("%s is no command line", line);
    json_node_take_array(words, json_array_new());
    for (gsize i = 0; argv[i]; i++)
        json_array_add_string_element(json_node_get_array(words), argv[i]);

    g_autofree char *list = json_to_string(words, FALSE);
    g_autofree char *around = pbt_json(
        "{'cwd':'%s','plan':{'op':'run-as','as':'user','name':'%s','do':{'op':'run','argv':",
        directory, user);
    g_autofree char *text = g_strconcat(around, list, "}}}", NULL);
    return require_plan(text);
}

char *pbt_plan_render(const char *format, ...)
{
    PBT_FORMATTED(text, pbt_json_valist, format);
    g_autoptr(PbPlan) plan = require_plan(text);

    return pb_render_plan(plan, PB_RENDER_WHOLE);
}

void pbt_plan_assert_valid(const char *format, ...)
{
    PBT_FORMATTED(text, pbt_json_valist, format);

    pb_plan_unref(require_plan(text));
}

void pbt_assert_error(const GError *error, PbError code, const char *message)
{
    if (!g_error_matches(error, PB_ERROR, (int)code) ||
        !g_pattern_match_simple(message, error->message))
        g_error("expected error %d \"%s\", but got %d \"%s\"", code, message,
                error ? error->code : -1, error ? error->message : "no error");
    pbt_assert_printable(error->message, FALSE);
}

static void require_refusal(const char *text, PbError code, const char *message)
{
    g_autoptr(GError) error = NULL;

    if (pbt_plan_bind(text, strlen(text), &error))
        g_error("%.500s was not refused with \"%s\"", text, message);
    pbt_assert_error(error, code, message);
}

void pbt_plan_assert_invalid(const char *message, const char *format, ...)
{
    PBT_FORMATTED(text, pbt_json_valist, format);

    require_refusal(text, PB_ERROR_INVALID_REQUEST, message);
}

void pbt_plan_assert_too_large(const char *message, const char *format, ...)
{
    PBT_FORMATTED(text, pbt_json_valist, format);

    require_refusal(text, PB_ERROR_LIMIT_EXCEEDED, message);
}

void pbt_assert_printable(const char *text, gboolean lines)
{
    g_assert_true(g_utf8_validate(text, -1, NULL));
    for (const char *at = text; *at; at = g_utf8_next_char(at)) {
        if (pb_text_is_hidden(g_utf8_get_char(at)) && !(lines && *at == '\n'))
            g_error("U+%04X in %.500s", g_utf8_get_char(at), text);
    }
}
