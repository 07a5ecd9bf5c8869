#include "random-plan.h"

#include "harness.h"

#define MAX_DEPTH 4
#define PICK(writer, array) (array)[g_rand_int_range((writer)->random, 0, G_N_ELEMENTS(array))]

typedef struct {
    GRand *random;
    GString *json;
    GString *bash;
    guint *count; /* of steps and files, for their names */
    int depth;
    const char *user;
} Writer;

static const char *const WORDS[] = {
    "plain", "",     "two words", "it's",  "\"",     "$HOME",   "`id`",  "a\nb", "\t",
    "*",     "\\",   "; id",      "<b>&",  "%s",     "$(plan)", "--",    "é",    "日本",
    "~",     "a\\n", "(in /etc)", "\n2. ", " space", "#",       "{a,b}", "€",
};

static void write_node(Writer writer);

/* Writes `json` and `bash`, in each of which @ stands for the word, quoted for that language. */
static void emit(const Writer *writer, const char *json, const char *bash, const char *word)
{
    g_autoptr(JsonNode) node = json_node_init_string(json_node_alloc(), word ? word : "");
    g_autofree char *for_json = json_to_string(node, FALSE);
    g_autofree char *for_bash = g_shell_quote(word ? word : "");
    g_autofree char *plain = pbt_json("%s", json);
    g_auto(GStrv) json_parts = g_strsplit(plain, "@", 0);
    g_auto(GStrv) bash_parts = g_strsplit(bash, "@", 0);
    g_autofree char *json_text = g_strjoinv(for_json, json_parts);
    g_autofree char *bash_text = g_strjoinv(for_bash, bash_parts);

    g_string_append(writer->json, json_text);
    g_string_append(writer->bash, bash_text);
}

static void write_step(Writer writer)
{
    static const char *const STATUSES[] = {"0", "0", "0", "1", "3"};
    g_autofree char *tag = g_strdup_printf("%u", ++writer.count[0]);

    emit(&writer, "", "setpriv --reuid=@ ", writer.user);
    emit(&writer, "{'op':'run','argv':[@", "@", PBT_BIN "/probe");
    emit(&writer, ",@", " @", tag);
    emit(&writer, ",@", " @", PICK(&writer, STATUSES));
    for (int i = g_rand_int_range(writer.random, 0, 4); i > 0; i--)
        emit(&writer, ",@", " @", PICK(&writer, WORDS));
    emit(&writer, "]}", "", NULL);
}

static void write_list(Writer writer)
{
    static const char *const KINDS[][2] = {{"seq", " && "}, {"alt", " || "}, {"each", "; "}};
    const char *const *kind = PICK(&writer, KINDS);

    emit(&writer, "{'op':@,'steps':[", "{ ", kind[0]);
    write_node(writer);
    for (int i = g_rand_int_range(writer.random, 1, 3); i > 0; i--) {
        emit(&writer, ",", kind[1], NULL);
        write_node(writer);
    }
    emit(&writer, "]}", "; }", NULL);
}

/* Each later stage begins by reading its pipe to the end, so that the order of events is fixed. */
static void write_pipe(Writer writer)
{
    if (g_rand_boolean(writer.random))
        emit(&writer, "{'op':'pipe','stages':[", "(set -o pipefail; { ", NULL);
    else
        emit(&writer, "{'op':'pipe','pipefail':false,'stages':[", "(set +o pipefail; { ", NULL);
    write_node(writer);
    for (int i = g_rand_int_range(writer.random, 1, 3); i > 0; i--) {
        emit(&writer, ",{'op':'each','steps':[", "; exit; } | { ", NULL);
        write_step(writer);
        if (g_rand_boolean(writer.random)) {
            emit(&writer, ",", "; ", NULL);
            write_node(writer);
        }
        emit(&writer, "]}", "", NULL);
    }
    emit(&writer, "]}", "; })", NULL);
}

static void write_finally(Writer writer)
{
    emit(&writer, "{'op':'finally','do':", "( ", NULL);
    write_node(writer);
    emit(&writer, ",'cleanup':", "; first=$?; ", NULL);
    write_node(writer);
    emit(&writer, "}", "; exit $((first ? first : $?)))", NULL);
}

static void write_modifier(Writer writer)
{
    static const char *const DIRECTORIES[] = {"/", "/usr", "/srv/test/files", "/srv/test/a b"};
    g_autofree char *file = g_strdup_printf("/srv/test/files/%u", ++writer.count[1]);
    const char *word = PICK(&writer, WORDS);
    const char *const modifiers[][4] = {
        /* the node's members, bash before, bash after, the word */
        {"'setenv','key':'TEST_A','value':@", "export TEST_A=@; ", "", word},
        {"'setenv','key':'TEST_B','value':@", "export TEST_B=@; ", "", word},
        {"'chdir','dir':@", "cd @; ", "", PICK(&writer, DIRECTORIES)},
        {"'with-stdin-from','text':@", "exec < <(printf %s @); ", "", word},
        {"'with-stdin-from','path':@", "exec <@; ", "", "/etc/hostname"},
        {"'redirect','stream':'stdout','target':{'to':'file','path':@}", "exec >@; ", "", file},
        {"'redirect','stream':'both','target':{'to':'file','path':@}", "exec &>@; ", "", file},
        {"'redirect','stream':'stderr','target':{'to':'stdout'}", "exec 2>&1; ", ""},
        {"'redirect','stream':'stdout','target':{'to':'stderr'}", "exec >&2; ", ""},
        {"'redirect','stream':'stderr','target':{'to':'dev-null'}", "exec 2>/dev/null; ", ""},
        {"'with-accepted-exit-codes','codes':[0,3]", "", "; exit $(($? == 3 ? 0 : $?))"},
    };
    const char *const *modifier = PICK(&writer, modifiers);

    emit(&writer, "{'op':", "( ", NULL);
    emit(&writer, modifier[0], modifier[1], modifier[3]);
    emit(&writer, ",'do':", "", NULL);
    write_node(writer);
    emit(&writer, "", modifier[2], NULL);
    emit(&writer, "}", " )", NULL);
}

static void write_identity(Writer writer)
{
    static const char *const IDENTITIES[][2] = {
        {"root", "{'op':'run-as','as':'root','do':"},
        {"alice", "{'op':'run-as','as':'self','do':"},
        {"service", "{'op':'run-as','as':'user','name':'service','do':"},
    };
    const char *const *identity = PICK(&writer, IDENTITIES);

    writer.user = identity[0];
    writer.depth -= g_rand_boolean(writer.random);
    emit(&writer, identity[1], "", NULL);
    write_node(writer);
    emit(&writer, "}", "", NULL);
}

static void write_node(Writer writer)
{
    static void (*const KINDS[])(Writer) = {
        write_step,     write_list,     write_list,     write_pipe,     write_finally,
        write_modifier, write_modifier, write_modifier, write_identity, write_identity,
    };

    if (++writer.depth > MAX_DEPTH)
        write_step(writer);
    else
        PICK(&writer, KINDS)(writer);
}

void pbt_random_plan_init(PbtRandomPlan *plan, guint32 seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    guint count[2] = {0, 0};

    plan->request = g_string_new(NULL);
    plan->script = g_string_new("cd /; ");
    write_node((Writer){random, plan->request, plan->script, count, 0, "alice"});
}

void pbt_random_plan_clear(PbtRandomPlan *plan)
{
    g_string_free(plan->request, TRUE);
    g_string_free(plan->script, TRUE);
}
