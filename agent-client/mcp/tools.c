#include "agent-client/mcp/tools.h"

#include "base/error.h"
#include "base/json.h"
#include "base/scan.h"
#include "base/text.h"
#include "plan/language/bounds.h"
#include "plan/language/member.h"

#include <string.h>

typedef enum {
    TYPE_STRING,
    TYPE_SIZE, /* a string, for which a number may stand */
    TYPE_WORDS,
    TYPE_OBJECT,
    TYPE_BOOLEAN,
    TYPE_INT,
    TYPE_OFFSET,
} Type;

typedef struct {
    const char *name;
    unsigned tools;
    Type type;
    gsize field;
    const char *description;
    guint64 least, most;
} Parameter;

#define FOR(tool) (1U << PB_MCP_##tool)
#define FOR_PLANS (FOR(EXECUTE) | FOR(CHECK))
#define FOR_A_JOB (FOR(WAIT) | FOR(CANCEL_JOB) | FOR(DIFF) | FOR(UNDO) | FOR(CONFIRM))
#define FIELD(member) offsetof(PbMcpArguments, member)

static const Parameter parameters[] = {
    {"command", FOR_PLANS, TYPE_STRING, FIELD(input.script),
     "Shell syntax. Put sudo before each command that needs root. Most of bash works: pipes, "
     "redirections, $(...), if, case, loops, functions, arrays. &, eval and <(...) do not."},
    {"argv", FOR_PLANS, TYPE_WORDS, FIELD(input.argv),
     "One program with literal arguments. Start with \"sudo\" for root."},
    {"plan", FOR_PLANS, TYPE_OBJECT, FIELD(input.json),
     "A tree of nodes, each with \"op\": run{argv}, seq{steps} (stops at the first failure), "
     "alt{steps} (stops at the first success), each{steps}, pipe{stages}, finally{do,cleanup}, "
     "run-as{as:\"root\",do} or {as:\"user\",name,do}, chdir{dir,do}, "
     "write-file{path,text,mode?,if_exists?:\"replace\"}, edit-file{path,old,new}."},
    {"reason", FOR_PLANS | FOR(GRANT) | FOR(UNDO), TYPE_STRING, FIELD(input.reason),
     "One sentence for the approver: why."},
    {"id", FOR_PLANS, TYPE_STRING, FIELD(input.id),
     "Retry key: the same call with the same id joins the first job."},
    {"cwd", FOR_PLANS, TYPE_STRING, FIELD(input.cwd), "Directory to run in."},
    {"timeout", FOR_PLANS, TYPE_INT, FIELD(input.timeout),
     "Seconds until the job is killed. Default 3600.", 1, PB_MAX_TIMEOUT_SECONDS},
    {"allow_opaque", FOR_PLANS, TYPE_BOOLEAN, FIELD(input.allow_opaque),
     "Hand the parts of command that do not compile to a shell. Harder to get approved."},
    {"atomic", FOR_PLANS, TYPE_BOOLEAN, FIELD(input.atomic),
     "Put the changed files back if it fails. Use it to edit a configuration and then test it."},
    {"keep", FOR_PLANS, TYPE_WORDS, FIELD(input.keep),
     "Paths to save too, which a program other than tee, sed, cp, mv, rm and the like changes."},
    {"after_undo", FOR_PLANS, TYPE_STRING, FIELD(input.after_undo),
     "Shell syntax to run once they are back, such as a reload with sudo."},
    {"confirm", FOR_PLANS, TYPE_INT, FIELD(input.confirm),
     "Put them back unless you call confirm within these seconds. For sshd and firewalls.", 1,
     PB_MAX_CONFIRM_SECONDS},
    {"allow_background", FOR_PLANS, TYPE_BOOLEAN, FIELD(input.allow_background),
     "Let processes outlive their step. Not needed for long commands."},
    {"sandbox", FOR_PLANS, TYPE_STRING, FIELD(input.sandbox),
     "Run unprivileged in a sandbox that can write only this directory, seen as /workspace."},
    {"network", FOR_PLANS, TYPE_BOOLEAN, FIELD(input.network), "Give the sandbox the network."},
    {"memory", FOR_PLANS, TYPE_SIZE, FIELD(input.memory), "Memory limit, such as \"512M\"."},
    {"cpu_percent", FOR_PLANS, TYPE_INT, FIELD(input.cpu_percent), "CPU limit; 100 is one core.", 1,
     G_MAXINT},
    {"tasks", FOR_PLANS, TYPE_INT, FIELD(input.tasks), "Limit on processes and threads.", 1,
     G_MAXINT},
    {"seconds", FOR(GRANT), TYPE_INT, FIELD(seconds), "How long it lasts. Default 600.", 1,
     PB_MAX_GRANT_SECONDS},
    {"users", FOR(GRANT), TYPE_WORDS, FIELD(users),
     "The accounts that your commands need, such as [\"root\", \"postgres\"]. Default root."},
    {"allow_opaque", FOR(GRANT), TYPE_BOOLEAN, FIELD(input.allow_opaque),
     "Also cover shells, inline code and your own scripts. Harder to get approved."},
    {"allow_background", FOR(GRANT), TYPE_BOOLEAN, FIELD(input.allow_background),
     "Also cover steps whose processes outlive them."},
    {"job", FOR_A_JOB, TYPE_STRING, FIELD(job), "The job's id, from execute."},
    {"offset", FOR(WAIT), TYPE_OFFSET, FIELD(offset),
     "Read one page of exact output from this byte, such as a part that was left out.", 0,
     G_MAXINT64},
    {"stream", FOR(WAIT), TYPE_STRING, FIELD(stream), "For offset: stdout (default) or stderr."},
    {"wait_seconds", FOR(EXECUTE) | FOR(WAIT) | FOR(GRANT) | FOR(UNDO), TYPE_INT,
     FIELD(wait_seconds), "Return after this long at most; the job goes on. Default 45.", 0,
     PB_MCP_MAX_WAIT_SECONDS},
    {"path", FOR(HISTORY), TYPE_STRING, FIELD(filter.path),
     "Only jobs that changed this, or a file beneath it."},
    {"user", FOR(HISTORY), TYPE_STRING, FIELD(filter.user), "Only this requester's jobs."},
    {"since", FOR(HISTORY), TYPE_STRING, FIELD(filter.since),
     "Such as \"3h\", \"today\" or a date."},
    {"outcome", FOR(HISTORY), TYPE_STRING, FIELD(filter.state), "Such as \"failed,denied\"."},
    {"host", ~0U, TYPE_STRING, FIELD(host), "[user@]host to do this on, over SSH."},
};

#define JOB_SCHEMA                                                                                 \
    "{'type':'object','required':['job','state'],'properties':{'job':{'type':'string'},"           \
    "'state':{'type':'string'},'exit_code':{'type':'integer'},'stdout':{'type':'string'},"         \
    "'stderr':{'type':'string'},'steps':{'type':'array','items':{'type':'object'}},"               \
    "'approval':{'type':'object'},'error':{'type':'object'}}}"
#define JOBS_SCHEMA                                                                                \
    "{'type':'object','required':['jobs'],'properties':{'jobs':{'type':'array','items':{'type':'"  \
    "object'}}}}"

static const struct {
    const char *name;
    const char *description;
    gboolean only_reads;
    const char *output_schema; /* with ' for " */
} tools[] = {
    [PB_MCP_EXECUTE] =
        {"execute",
         "Run commands as root or another user. Give one of command, argv or plan, and a reason. "
         "Example: command \"sudo apt-get install -y jq && jq --version\". Only the commands with "
         "sudo run as root. A person may be asked to approve, once for the whole call, so send "
         "related commands together; a sudo command that uses another's output is asked about "
         "again once that is known. Never send your user's password. Commands get no terminal or "
         "input. "
         "If the result is pending or running, continue with wait; do not send it again. After a "
         "denial, read why, then ask for less or ask your user; do not retry it unchanged.",
         FALSE, JOB_SCHEMA},
    [PB_MCP_CHECK] = {"check",
                      "Show what execute would run, and whether policy would allow it, ask a "
                      "person or deny it. Runs nothing and asks nobody.",
                      TRUE,
                      "{'type':'object','required':['decision','text'],'properties':{"
                      "'decision':{'type':'string'},'text':{'type':'string'},"
                      "'steps':{'type':'array','items':{'type':'object'}}}}"},
    [PB_MCP_WAIT] = {"wait",
                     "Wait for a pending or running job, and get its output since the last call. "
                     "Call it again until the job has ended.",
                     TRUE, JOB_SCHEMA},
    [PB_MCP_CANCEL_JOB] =
        {"cancel",
         "Withdraw a pending job, kill a running one, or end a grant and its running jobs.", FALSE,
         JOB_SCHEMA},
    [PB_MCP_JOBS] = {"jobs", "List recent jobs with their states, newest first.", TRUE,
                     JOBS_SCHEMA},
    [PB_MCP_GRANT] = {"grant",
                      "Ask a person once to let your commands run without further questions for a "
                      "time. Use it before work that takes many execute calls, with a reason that "
                      "names the work, and ask for no more than that needs. Every command is still "
                      "checked and recorded. Cancel its job when you are done.",
                      FALSE, JOB_SCHEMA},
    [PB_MCP_DIFF] =
        {"diff",
         "Show what a job changed in files, with modes and owners. Private content is left out.",
         TRUE,
         "{'type':'object','required':['job','files'],'properties':{'job':{'type':'string'},"
         "'files':{'type':'array','items':{'type':'object'}}}}"},
    [PB_MCP_UNDO] = {"undo",
                     "Put back the files that a job changed. It is a job of its own, which a "
                     "person may be asked to approve. It changes nothing if a file has changed "
                     "since, and reloads no service.",
                     FALSE, JOB_SCHEMA},
    [PB_MCP_CONFIRM] =
        {"confirm",
         "Let the changes of a job that was sent with confirm stay. Check first that they work.",
         FALSE, JOB_SCHEMA},
    [PB_MCP_HISTORY] =
        {"history",
         "Find recent jobs: who asked, who allowed it, how it ended, why, and which files changed.",
         TRUE, JOBS_SCHEMA},
};

const char *pb_mcp_get_instructions(void)
{
    return "When a command needs root, call execute with sudo in it, instead of running sudo in "
           "your own shell. Policy or a person approves it, and it is recorded. Before work that "
           "takes many commands, ask for a grant. Never ask your "
           "user for a password.";
}

static void add_parameter(GString *out, const Parameter *parameter)
{
    static const char *const types[] = {
        [TYPE_STRING] = "string",   [TYPE_SIZE] = "string", [TYPE_WORDS] = "array",
        [TYPE_OBJECT] = "object",   [TYPE_INT] = "integer", [TYPE_OFFSET] = "integer",
        [TYPE_BOOLEAN] = "boolean",
    };

    pb_json_begin_object(out, parameter->name);
    pb_json_add_string(out, "type", types[parameter->type]);
    if (parameter->type == TYPE_WORDS)
        pb_json_add_raw(out, "items", "{\"type\":\"string\"}");
    if (parameter->type == TYPE_OBJECT)
        pb_json_add_boolean(out, "additionalProperties", TRUE);
    pb_json_add_string(out, "description", parameter->description);
    pb_json_end_object(out);
}

static gboolean needs_job(PbMcpTool tool)
{
    return (FOR_A_JOB & (1U << tool)) != 0;
}

/* No oneOf and no $ref: some clients reject them. */
static void add_input_schema(GString *out, PbMcpTool tool)
{
    pb_json_begin_object(out, "inputSchema");
    pb_json_add_string(out, "type", "object");
    pb_json_begin_object(out, "properties");
    for (gsize i = 0; i < G_N_ELEMENTS(parameters); i++) {
        if (parameters[i].tools & (1U << tool))
            add_parameter(out, &parameters[i]);
    }
    pb_json_end_object(out);
    if (needs_job(tool))
        pb_json_add_raw(out, "required", "[\"job\"]");
    pb_json_add_boolean(out, "additionalProperties", FALSE);
    pb_json_end_object(out);
}

void pb_mcp_add_tools(GString *out, const char *name)
{
    pb_json_begin_array(out, name);
    for (guint i = 0; i < G_N_ELEMENTS(tools); i++) {
        g_autofree char *schema = g_strdelimit(g_strdup(tools[i].output_schema), "'", '"');

        pb_json_begin_object(out, NULL);
        pb_json_add_string(out, "name", tools[i].name);
        pb_json_add_string(out, "description", tools[i].description);
        add_input_schema(out, (PbMcpTool)i);
        pb_json_add_raw(out, "outputSchema", schema);
        pb_json_begin_object(out, "annotations");
        pb_json_add_boolean(out, "readOnlyHint", tools[i].only_reads);
        pb_json_end_object(out);
        pb_json_end_object(out);
    }
    pb_json_end_array(out);
}

gboolean pb_mcp_find_tool(const char *name, PbMcpTool *tool)
{
    for (guint i = 0; i < G_N_ELEMENTS(tools); i++) {
        if (g_str_equal(tools[i].name, name)) {
            *tool = (PbMcpTool)i;
            return TRUE;
        }
    }
    return FALSE;
}

void pb_mcp_arguments_clear(PbMcpArguments *arguments)
{
    pb_input_clear(&arguments->input);
    g_clear_pointer(&arguments->host, g_free);
    g_clear_pointer(&arguments->job, g_free);
    g_clear_pointer(&arguments->stream, g_free);
    g_clear_pointer(&arguments->users, g_strfreev);
    pb_filter_clear(&arguments->filter);
}

static gboolean read_words(JsonNode *node, const char *pointer, GStrv *field, GError **error)
{
    g_autofree const char **words = pb_read_words(node, pointer, PB_STRING_ARGUMENT, error);

    *field = g_strdupv((GStrv)words);
    return words != NULL;
}

static gboolean read_value(const Parameter *parameter, JsonNode *node, gpointer field,
                           GError **error)
{
    g_autofree char *pointer = g_strconcat("/", parameter->name, NULL);
    const GType type = json_node_get_value_type(node);
    guint64 number = 0;

    switch (parameter->type) {
    case TYPE_STRING:
    case TYPE_SIZE:
        if (type != G_TYPE_STRING && !(parameter->type == TYPE_SIZE && type == G_TYPE_INT64))
            return pb_refuse(error, pointer, NULL, "must be a string");
        *(char **)field =
            type == G_TYPE_STRING ? json_node_dup_string(node) : pb_json_to_text(node, FALSE);
        return TRUE;
    case TYPE_WORDS:
        return read_words(node, pointer, field, error);
    case TYPE_OBJECT:
        *(char **)field = pb_json_to_text(node, FALSE);
        return JSON_NODE_HOLDS_OBJECT(node) ||
               pb_refuse(error, pointer, NULL, "must be an object, such as {\"op\": \"run\", …}");
    case TYPE_BOOLEAN:
        *(gboolean *)field = type == G_TYPE_BOOLEAN && json_node_get_boolean(node);
        return type == G_TYPE_BOOLEAN || pb_refuse(error, pointer, NULL, "must be true or false");
    case TYPE_INT:
    case TYPE_OFFSET:
        break;
    }
    if (!pb_read_number(node, pointer, parameter->least, parameter->most, &number, error))
        return FALSE;
    if (parameter->type == TYPE_INT)
        *(int *)field = (int)number;
    else
        *(gint64 *)field = (gint64)number;
    return TRUE;
}

static gboolean is_empty(JsonNode *node)
{
    if (JSON_NODE_HOLDS_ARRAY(node))
        return json_array_get_length(json_node_get_array(node)) == 0;
    if (JSON_NODE_HOLDS_OBJECT(node))
        return json_object_get_size(json_node_get_object(node)) == 0;
    return JSON_NODE_HOLDS_NULL(node) ||
           (json_node_get_value_type(node) == G_TYPE_STRING && !*json_node_get_string(node));
}

/* Some clients send an empty value for what the model left out, and some send any value as a
 * string that holds its JSON. */
static gboolean read_parameter(const Parameter *parameter, JsonNode *node,
                               PbMcpArguments *arguments, GError **error)
{
    const char *text =
        json_node_get_value_type(node) == G_TYPE_STRING ? json_node_get_string(node) : NULL;
    g_autoptr(JsonNode) decoded = NULL;

    if (is_empty(node))
        return TRUE;
    if (text && parameter->type != TYPE_STRING && parameter->type != TYPE_SIZE)
        decoded = pb_scan_json(text, strlen(text), parameter->type == TYPE_OBJECT ? error : NULL);
    if (text && parameter->type == TYPE_OBJECT && !decoded) {
        g_prefix_error(error, "/%s: ", parameter->name);
        return FALSE;
    }
    if (decoded && is_empty(decoded))
        return TRUE;
    return read_value(parameter, decoded ? decoded : node, (char *)arguments + parameter->field,
                      error);
}

static gboolean read_members(PbMcpArguments *arguments, JsonNode *json, GError **error)
{
    g_autoptr(GString) known = g_string_new(NULL);
    PbMembers members;

    if (!pb_members_open(&members, json, "", error))
        return FALSE;
    for (gsize i = 0; i < G_N_ELEMENTS(parameters); i++) {
        if (parameters[i].tools & (1U << arguments->tool))
            g_string_append_printf(known, "%s ", parameters[i].name);
    }
    if (!pb_members_expect(&members, "", known->str))
        return FALSE;
    for (gsize i = 0; i < G_N_ELEMENTS(parameters); i++) {
        JsonNode *node = json_object_get_member(members.object, parameters[i].name);

        if (node && !read_parameter(&parameters[i], node, arguments, error))
            return FALSE;
    }
    return TRUE;
}

gboolean pb_mcp_arguments_read(PbMcpArguments *arguments, JsonNode *json, GError **error)
{
    PbInput *input = &arguments->input;
    const char *problem = NULL;

    input->audience = PB_AUDIENCE_TOOL;
    arguments->offset = arguments->wait_seconds = -1;
    if (json && !is_empty(json) && !read_members(arguments, json, error))
        return FALSE;
    if ((FOR_PLANS & (1U << arguments->tool)) && !input->script + !input->argv + !input->json != 2)
        problem = "give exactly one of \"command\", \"argv\" and \"plan\"";
    else if (needs_job(arguments->tool) && !arguments->job)
        problem = "give \"job\", the id that execute returned; the jobs tool lists them";
    else if (arguments->tool == PB_MCP_GRANT && !input->reason)
        problem = "give \"reason\": the approver decides by what the grant is for";
    else if (arguments->stream && !g_str_equal(arguments->stream, "stdout") &&
             !g_str_equal(arguments->stream, "stderr"))
        problem = "/stream: must be \"stdout\" or \"stderr\"";
    if (problem)
        return pb_fail(error, PB_ERROR_INVALID_REQUEST, "%s", problem);
    /* The compiler is what reads sudo's options. */
    if (input->argv && g_str_equal(input->argv[0], "sudo")) {
        input->script = pb_text_join((const char *const *)input->argv);
        g_clear_pointer(&input->argv, g_strfreev);
    }
    return TRUE;
}
