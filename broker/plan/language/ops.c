#include "plan/language/ops.h"

#include "base/text.h"
#include "plan/language/bounds.h"
#include "plan/language/value-ops.h"

#include <string.h>

enum {
    MAX_ACCOUNT_NAME_BYTES = 255,
    MIN_MEMORY_BYTES = 1024 * 1024,
    MAX_CPU_PERCENT = 1000000,
    MAX_TASKS = 4194304,
    MAX_MODE = 07777,
    MAX_UMASK = 0777,
};

typedef struct {
    const char *name;
    const char *required;
    const char *optional;
    /* Reads the members other than child nodes. */
    gboolean (*read)(const PbMembers *members, PbNode *node);
} OpRow;

static gboolean holds_object(JsonNode *json)
{
    JsonArray *list = json && JSON_NODE_HOLDS_ARRAY(json) ? json_node_get_array(json) : NULL;

    for (guint i = 0; list && i < json_array_get_length(list); i++) {
        if (JSON_NODE_HOLDS_OBJECT(json_array_get_element(list, i)))
            return TRUE;
    }
    return FALSE;
}

gboolean pb_op_read_argv(JsonNode *json, const char *pointer, PbNode *node, GError **error)
{
    if (json && JSON_NODE_HOLDS_VALUE(json))
        return pb_refuse(error, pointer, NULL, "must be a list of words, such as [\"ls\", \"-l\"]");
    if (holds_object(json)
            ? !pb_op_read_template(json, pointer, node, error)
            : !(node->words = pb_read_words(json, pointer, PB_STRING_ARGUMENT, error)))
        return FALSE;

    const char *program = node->words[0];
    const char *name = strrchr(program, '/') ? strrchr(program, '/') + 1 : program;
    if (name[0] == '\0' || g_str_equal(name, ".") || g_str_equal(name, ".."))
        return pb_refuse(error, pointer, "0", "must name a program");
    return TRUE;
}

static gboolean read_run(const PbMembers *members, PbNode *node)
{
    g_autofree char *pointer = pb_pointer_append(members->pointer, "argv");

    return pb_op_read_argv(json_object_get_member(members->object, "argv"), pointer, node,
                           members->error);
}

static gboolean read_system(const PbMembers *members, PbNode *node)
{
    static const char *const SHELLS[] = {"sh", "bash", NULL};
    const char *argv[] = {NULL, "-c", NULL, NULL};
    guint shell = 0;

    if (!pb_members_get_choice(members, "shell", SHELLS, &shell) ||
        !pb_members_get_string(members, "script", PB_STRING_ARGUMENT, &argv[2]))
        return FALSE;
    argv[0] = SHELLS[shell];
    node->words = g_memdup2(argv, sizeof argv);
    return TRUE;
}

static gboolean read_pipe(const PbMembers *members, PbNode *node)
{
    return pb_members_get_boolean(members, "pipefail", &node->pipefail);
}

static gboolean read_target(const PbMembers *target, PbNode *node)
{
    static const char *const MODES[] = {"truncate", "append", NULL};
    guint to = 0;
    guint mode = 0;

    if (!pb_members_expect(target, "to", "path mode") ||
        !pb_members_get_choice(target, "to", PB_TARGET_NAMES, &to))
        return FALSE;
    node->target = (PbTarget)to;
    if (node->target != PB_TARGET_FILE)
        return pb_members_expect(target, "to", "");
    if (!pb_members_expect(target, "to path", "mode") ||
        !pb_members_get_choice(target, "mode", MODES, &mode))
        return FALSE;
    node->append = mode == 1;
    return pb_op_read_path(target, "path", node);
}

static gboolean read_redirect(const PbMembers *members, PbNode *node)
{
    g_autofree char *pointer = pb_pointer_append(members->pointer, "target");
    PbMembers target;
    guint streams = 0;

    if (!pb_members_get_choice(members, "stream", PB_STREAMS_NAMES, &streams))
        return FALSE;
    node->streams = (PbStreams)streams;
    return pb_members_open(&target, json_object_get_member(members->object, "target"), pointer,
                           members->error) &&
           read_target(&target, node);
}

static gboolean read_stdin(const PbMembers *members, PbNode *node)
{
    gboolean requester = FALSE;

    if (!pb_op_read_path(members, "path", node) ||
        !pb_op_read_text(members, "text", PB_STRING_TEXT, node) ||
        !pb_members_get_boolean(members, "requester", &requester))
        return FALSE;
    if ((node->path != NULL) + (node->text != NULL) + requester != 1 ||
        requester != pb_members_has(members, "requester"))
        return pb_refuse(members->error, members->pointer, NULL,
                         "give exactly one of \"path\", \"text\" and \"requester\": true");
    node->input = node->path ? PB_INPUT_FILE : node->text ? PB_INPUT_TEXT : PB_INPUT_REQUESTER;
    return TRUE;
}

static gboolean read_setenv(const PbMembers *members, PbNode *node)
{
    return pb_members_get_string(members, "key", PB_STRING_TEXT, &node->name) &&
           pb_op_read_text(members, "value", PB_STRING_ARGUMENT, node);
}

static gboolean read_chdir(const PbMembers *members, PbNode *node)
{
    return pb_op_read_path(members, "dir", node);
}

static gboolean is_name(const char *name)
{
    const gsize length = strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.@$\\-");

    return !name[length] && name[0] != '-' && name[strspn(name, G_CSET_DIGITS)] &&
           length <= MAX_ACCOUNT_NAME_BYTES;
}

gboolean pb_op_check_account(const char *name, const char *pointer, const char *member,
                             GError **error)
{
    const char *colon = strchr(name, ':');
    g_autofree char *user = g_strndup(name, strcspn(name, ":"));

    if (colon && !is_name(colon + 1))
        return pb_refuse(error, pointer, member,
                         "must have a group's name after the colon, as in \"postgres:adm\"");
    return colon == name || is_name(user) ||
           pb_refuse(error, pointer, member,
                     "must be an account's name, such as \"postgres\", and not a number");
}

static gboolean read_run_as(const PbMembers *members, PbNode *node)
{
    static const char *const KINDS[] = {"root", "self", "user", NULL};
    static const char *const ACCOUNTS[] = {"root", NULL};
    guint kind = 0;

    if (!pb_members_get_choice(members, "as", KINDS, &kind))
        return FALSE;
    if (kind < G_N_ELEMENTS(ACCOUNTS)) {
        node->name = ACCOUNTS[kind];
        return !pb_members_has(members, "name") ||
               pb_refuse(members->error, members->pointer, "name",
                         "goes only with \"as\": \"user\"");
    }
    return pb_members_expect(members, "op as name do", "") &&
           pb_members_get_string(members, "name", PB_STRING_TEXT, &node->name) &&
           pb_op_check_account(node->name, members->pointer, "name", members->error);
}

static gboolean read_codes(const PbMembers *members, PbNode *node)
{
    g_autofree char *pointer = pb_pointer_append(members->pointer, "codes");
    JsonArray *codes =
        pb_read_list(json_object_get_member(members->object, "codes"), pointer, members->error);

    for (guint i = 0; codes && i < json_array_get_length(codes); i++) {
        g_autofree char *place = g_strdup_printf("%s/%u", pointer, i);
        guint64 code = 0;

        if (!pb_read_number(json_array_get_element(codes, i), place, 0, PB_EXIT_CODES - 1, &code,
                            members->error))
            return FALSE;
        node->accepted[code] = TRUE;
    }
    return codes != NULL;
}

static gboolean read_memory(const PbMembers *members, guint64 *bytes)
{
    JsonNode *json = json_object_get_member(members->object, "memory");

    if (!json || !JSON_NODE_HOLDS_VALUE(json) || json_node_get_value_type(json) != G_TYPE_STRING)
        return pb_members_get_number(members, "memory", MIN_MEMORY_BYTES, G_MAXINT64, bytes);
    return (pb_text_parse_size(json_node_get_string(json), bytes) && *bytes >= MIN_MEMORY_BYTES) ||
           pb_refuse(members->error, members->pointer, "memory",
                     "must be a size of at least 1M, such as \"512M\" or \"2G\"");
}

static gboolean read_limits(const PbMembers *members, PbNode *node)
{
    PbLimits *limits = &node->limits;

    if (!read_memory(members, &limits->memory) ||
        !pb_members_get_number(members, "cpu_percent", 1, MAX_CPU_PERCENT, &limits->cpu_percent) ||
        !pb_members_get_number(members, "tasks", 1, MAX_TASKS, &limits->tasks) ||
        !pb_members_get_number(members, "seconds", 1, PB_MAX_TIMEOUT_SECONDS, &limits->seconds))
        return FALSE;
    return limits->memory || limits->cpu_percent || limits->tasks || limits->seconds ||
           pb_refuse(members->error, members->pointer, NULL,
                     "sets no limit; add \"memory\", \"cpu_percent\", \"tasks\" or \"seconds\"");
}

static gboolean read_sandbox(const PbMembers *members, PbNode *node)
{
    return pb_members_get_string(members, "workspace", PB_STRING_PATH, &node->path) &&
           pb_members_get_boolean(members, "network", &node->network);
}

/* Leaves `bits` alone when the member is absent. */
static gboolean read_octal(const PbMembers *members, const char *name, guint most,
                           const char *example, int *bits)
{
    const char *digits = NULL;
    guint64 number = 0;

    if (!pb_members_get_string(members, name, PB_STRING_TEXT, &digits))
        return FALSE;
    if (!digits)
        return TRUE;
    if (strlen(digits) < 3 || strlen(digits) > 4 ||
        !g_ascii_string_to_unsigned(digits, 8, 0, most, &number, NULL))
        return pb_refuse(members->error, members->pointer, name,
                         "must be three or four octal digits, such as \"%s\"", example);
    *bits = (int)number;
    return TRUE;
}

gboolean pb_op_read_umask(const PbMembers *members, const char *name, int *mask)
{
    return read_octal(members, name, MAX_UMASK, "077", mask);
}

static gboolean read_umask(const PbMembers *members, PbNode *node)
{
    return pb_op_read_umask(members, "mask", &node->mode);
}

static gboolean read_write_file(const PbMembers *members, PbNode *node)
{
    static const char *const IF_EXISTS[] = {"fail", "replace", NULL};
    guint if_exists = 0;

    if (!pb_op_read_path(members, "path", node) ||
        !pb_op_read_text(members, "text", PB_STRING_TEXT, node) ||
        !read_octal(members, "mode", MAX_MODE, "0644", &node->mode) ||
        !pb_members_get_choice(members, "if_exists", IF_EXISTS, &if_exists))
        return FALSE;
    node->replace = if_exists == 1;
    return TRUE;
}

static gboolean read_edit_file(const PbMembers *members, PbNode *node)
{
    return pb_members_get_string(members, "path", PB_STRING_PATH, &node->path) &&
           pb_members_get_string(members, "old", PB_STRING_TEXT, &node->old) &&
           pb_members_get_string(members, "new", PB_STRING_TEXT, &node->text) &&
           (node->old[0] != '\0' || pb_refuse(members->error, members->pointer, "old",
                                              "is empty; quote the text to replace"));
}

static gboolean check_item(const char *item, const char *pointer, const char *member,
                           GError **error)
{
    if (item[0] != '/' && item[0] != '.' && !strstr(item, "/.") && !strstr(item, "//") &&
        !g_str_has_suffix(item, "/"))
        return TRUE;
    return pb_refuse(error, pointer, member,
                     "must be a path beneath the root, such as \"src/main.c\": not absolute, with "
                     "no \"..\", no hidden name and no empty part");
}

static gboolean read_items(const PbMembers *members, PbNode *node)
{
    g_autofree char *pointer = pb_pointer_append(members->pointer, "items");
    JsonNode *items = json_object_get_member(members->object, "items");

    node->words = items ? pb_read_words(items, pointer, PB_STRING_PATH, members->error)
                        : g_new0(const char *, 1);
    for (guint i = 0; node->words && node->words[i]; i++) {
        g_autofree char *index = g_strdup_printf("%u", i);

        if (!check_item(node->words[i], pointer, index, members->error))
            return FALSE;
        if (i > 0 && node->action == PB_WORKSPACE_RENAME)
            return pb_refuse(members->error, pointer, index, "rename takes one item; use \"move\"");
    }
    return node->words != NULL;
}

static gboolean read_workspace(const PbMembers *members, PbNode *node)
{
    static const char *const REQUIRED[] = {
        [PB_WORKSPACE_LIST] = "op root action",
        [PB_WORKSPACE_MKDIR] = "op root action items",
        [PB_WORKSPACE_RENAME] = "op root action items to",
        [PB_WORKSPACE_MOVE] = "op root action items to",
        [PB_WORKSPACE_DELETE] = "op root action items",
        [PB_WORKSPACE_ZIP] = "op root action",
    };
    guint action = 0;

    if (!pb_members_get_choice(members, "action", PB_WORKSPACE_ACTION_NAMES, &action))
        return FALSE;
    node->action = (PbWorkspaceAction)action;
    if (!pb_members_expect(members, REQUIRED[action],
                           strstr(REQUIRED[action], "items") ? "" : "items") ||
        !pb_members_get_string(members, "root", PB_STRING_PATH, &node->path) ||
        !pb_members_get_string(members, "to", PB_STRING_PATH, &node->name) ||
        !read_items(members, node))
        return FALSE;
    return !node->name || (node->action == PB_WORKSPACE_MOVE && g_str_equal(node->name, ".")) ||
           check_item(node->name, members->pointer, "to", members->error);
}

static gboolean read_kept_paths(const PbMembers *members, PbNode *node)
{
    if (!pb_members_get_words(members, "paths", PB_STRING_PATH, &node->words))
        return FALSE;
    return !node->words || g_strv_length((char **)node->words) <= PB_MAX_KEPT_PATHS ||
           pb_refuse(members->error, members->pointer, "paths",
                     "has more than %d paths; name a directory that holds them", PB_MAX_KEPT_PATHS);
}

static gboolean read_keep(const PbMembers *members, PbNode *node)
{
    guint64 seconds = 0;

    if (!read_kept_paths(members, node) ||
        !pb_members_get_number(members, "confirm", 1, PB_MAX_CONFIRM_SECONDS, &seconds))
        return FALSE;
    node->confirm = (guint)seconds;
    node->atomic = seconds > 0;
    if (!pb_members_get_boolean(members, "atomic", &node->atomic))
        return FALSE;
    if (!node->atomic && (node->confirm || pb_members_has(members, "after_undo")))
        return pb_refuse(members->error, members->pointer, node->confirm ? "confirm" : "after_undo",
                         "is for a plan that puts its files back; set \"atomic\" to true");
    return node->atomic || node->words ||
           pb_refuse(members->error, members->pointer, NULL,
                     "does nothing; add \"paths\", \"atomic\" or \"confirm\"");
}

gboolean pb_op_read_job(const PbMembers *members, const char *name, const char **job)
{
    return pb_members_get_string(members, name, PB_STRING_TEXT, job) &&
           (!*job || g_regex_match_simple("\\A[a-z0-9]{1,32}\\z", *job, 0, 0) ||
            pb_refuse(members->error, members->pointer, name,
                      "must be a job's id, such as \"k3f9x2ab\""));
}

static gboolean read_undo(const PbMembers *members, PbNode *node)
{
    return pb_op_read_job(members, "job", &node->name);
}

static OpRow get_row(PbOp op)
{
    switch (op) {
    case PB_OP_RUN:
        return (OpRow){"run", "op argv", "", read_run};
    case PB_OP_SYSTEM:
        return (OpRow){"system", "op script", "shell", read_system};
    case PB_OP_SEQ:
        return (OpRow){"seq", "op steps", "", NULL};
    case PB_OP_ALT:
        return (OpRow){"alt", "op steps", "", NULL};
    case PB_OP_EACH:
        return (OpRow){"each", "op steps", "", NULL};
    case PB_OP_PIPE:
        return (OpRow){"pipe", "op stages", "pipefail", read_pipe};
    case PB_OP_FINALLY:
        return (OpRow){"finally", "op do cleanup", "", NULL};
    case PB_OP_REDIRECT:
        return (OpRow){"redirect", "op stream target do", "", read_redirect};
    case PB_OP_WITH_STDIN_FROM:
        return (OpRow){"with-stdin-from", "op do", "path text requester", read_stdin};
    case PB_OP_SETENV:
        return (OpRow){"setenv", "op key value do", "", read_setenv};
    case PB_OP_CHDIR:
        return (OpRow){"chdir", "op dir do", "", read_chdir};
    case PB_OP_RUN_AS:
        return (OpRow){"run-as", "op as do", "name", read_run_as};
    case PB_OP_WITH_ACCEPTED_EXIT_CODES:
        return (OpRow){"with-accepted-exit-codes", "op codes do", "", read_codes};
    case PB_OP_ALLOW_BACKGROUND:
        return (OpRow){"allow-background", "op do", "", NULL};
    case PB_OP_LIMITS:
        return (OpRow){"limits", "op do", "memory cpu_percent tasks seconds", read_limits};
    case PB_OP_SANDBOX:
        return (OpRow){"sandbox", "op workspace do", "network", read_sandbox};
    case PB_OP_WRITE_FILE:
        return (OpRow){"write-file", "op path text", "mode if_exists", read_write_file};
    case PB_OP_EDIT_FILE:
        return (OpRow){"edit-file", "op path old new", "", read_edit_file};
    case PB_OP_WORKSPACE:
        return (OpRow){"workspace", "op root action", "items to", read_workspace};
    case PB_OP_UMASK:
        return (OpRow){"umask", "op mask do", "", read_umask};
    case PB_OP_EXIT:
        return (OpRow){"exit", "op", "status label", pb_op_read_ending};
    case PB_OP_BLOCK:
        return (OpRow){"block", "op do", "label", pb_op_read_ending};
    case PB_OP_PRINT:
        return (OpRow){"print", "op text", "stream", pb_op_read_print};
    case PB_OP_LET:
        return (OpRow){"let", "op name words", "", pb_op_read_named_words};
    case PB_OP_CAPTURE:
        return (OpRow){"capture", "op name do", "expect", pb_op_read_capture};
    case PB_OP_GLOB:
        return (OpRow){"glob", "op name words", "expect", pb_op_read_named_words};
    case PB_OP_READ:
        return (OpRow){"read", "op names", "raw separators delimiter", pb_op_read_line};
    case PB_OP_TEST:
        return (OpRow){"test", "op that", "", pb_op_read_test};
    case PB_OP_STATUS:
        return (OpRow){"status", "op code", "", pb_op_read_ending};
    case PB_OP_NOT:
        return (OpRow){"not", "op do", "", pb_op_read_not};
    case PB_OP_IF:
        return (OpRow){"if", "op if then", "else", NULL};
    case PB_OP_FOR:
        return (OpRow){"for", "op name words do", "rounds", pb_op_read_named_words};
    case PB_OP_WHILE:
        return (OpRow){"while", "op while do", "rounds", pb_op_read_rounds};
    case PB_OP_KEEP:
        return (OpRow){"keep", "op do", "paths atomic confirm after_undo", read_keep};
    case PB_OP_UNDO:
        return (OpRow){"undo", "op job", "", read_undo};
    }
    return (OpRow){NULL};
}

const char *pb_op_get_name(guint op)
{
    return get_row((PbOp)op).name;
}

static gboolean find_op(const PbMembers *members, guint *op)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(1, NULL, TRUE);

    if (!pb_members_has(members, "op"))
        return pb_refuse(
            members->error, members->pointer, NULL,
            "the member \"op\" is missing; a step is {\"op\": \"run\", \"argv\": [...]}");
    while (pb_op_get_name(names->len))
        g_ptr_array_add(names, (gpointer)pb_op_get_name(names->len));
    return pb_members_get_choice(members, "op", (const char *const *)names->pdata, op);
}

PbNode *pb_op_read(const PbMembers *members)
{
    guint op = 0;

    if (!find_op(members, &op))
        return NULL;

    const OpRow row = get_row((PbOp)op);
    g_autoptr(PbNode) node = pb_node_new((PbOp)op, g_strdup(members->pointer));
    if (!pb_members_expect(members, row.required, row.optional) ||
        (row.read && !row.read(members, node)))
        return NULL;
    return g_steal_pointer(&node);
}
