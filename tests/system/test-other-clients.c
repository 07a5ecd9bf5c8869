/* The examples for other languages, and the JSON Schema. */
#include "base/json.h"
#include "harness.h"
#include "plan/language/request.h"
#include "value-nodes.h"

#include <string.h>

#define EXAMPLES PBT_SOURCE "/data/examples/clients/"
#define LEAF RUN("'true'")

static const char *const valid[] = {
    "{'plan':" LEAF ",'privileged':true,'cwd':'/tmp','env':{'LANG':'C','TZ':'UTC'},'reason':'r',"
    "'label':'l','id':'i','timeout':5,'ask':false}",
    "{'pipeline':[['ls','-l'],['wc']],'env':{'PATH':'/bin'}}",
    "{'op':'system','script':'x','shell':'bash'}",
    SEQ(LEAF),
    ALT(LEAF),
    EACH(LEAF),
    FINALLY(LEAF, LEAF),
    "{'op':'pipe','stages':[" LEAF "],'pipefail':false}",
    REDIRECT("both", "'to':'file','path':'f','mode':'append'", LEAF),
    REDIRECT("stderr", "'to':'stdout'", LEAF),
    FROM_FILE("f", LEAF),
    FROM_TEXT("t", LEAF),
    "{'op':'with-stdin-from','requester':true,'do':" LEAF "}",
    SETENV("LC_ALL", "C", LEAF),
    SETENV("TZ", "Europe/Paris", LEAF),
    CHDIR("d", LEAF),
    AS_SELF(LEAF),
    AS_USER("postgres", LEAF),
    "{'op':'with-accepted-exit-codes','codes':[0,1],'do':" LEAF "}",
    "{'op':'allow-background','do':" LEAF "}",
    "{'op':'limits','memory':'1G','cpu_percent':1,'tasks':1,'seconds':1,'do':" LEAF "}",
    "{'op':'limits','tasks':1,'do':" LEAF "}",
    "{'op':'write-file','path':'f','text':'','mode':'0644','if_exists':'replace'}",
    "{'op':'edit-file','path':'f','old':'a','new':''}",
    "{'op':'workspace','root':'/srv/w','action':'list'}",
    "{'op':'workspace','root':'/srv/w','action':'move','items':['a','b/c'],'to':'.'}",
    "{'op':'workspace','root':'/srv/w','action':'rename','items':['a'],'to':'b'}",
    "{'op':'sandbox','workspace':'/srv/w','network':true,'do':" LEAF "}",
    "{'plan':" LEAF ",'source':'s','env':{'PGPASSWORD':'a/b'}}",
    SETENV("MYSQL_PWD", "a/b", LEAF),
    "{'op':'print','text':" F("pad", "'a'," F("status", "")) ",'stream':'stderr'}",
    "{'op':'capture','name':'x','expect':'a','do':" LEAF "}",
    "{'op':'glob','name':'x','words':[" F("clock", "") "],'expect':['a']}",
    "{'op':'read','names':['x'],'raw':true,'separators':':','delimiter':''}",
    "{'op':'for','name':'x','words':['a'],'rounds':1,'do':" LEAF "}",
    "{'op':'while','while':" STATUS("0") ",'do':" LEAF "}",
    "{'op':'if','if':" TEST("'a'") ",'then':" LEAF "}",
};

/* Each of these takes the place of each value of each request above. */
static const char replacements[] =
    "{'all':[null,true,false,-1,0,1,255,256,1.5,1048575,1048576,2592000,2592001,4194305,[],{},['a']"
    ","
    "[1],[['a']]," LEAF
    ",'','a','.','..','a/','a/b','a/.b','a..b','-a','12','a b','a\\n','\\u001b',"
    "'\\u202e','\\udb40\\udc01','é','/dev/"
    "stdout','644','0888','1023K','1024K','1M','1m','TZ','PATH',"
    "'LD_PRELOAD','root','user','file','dev-null','sh','zip','mkdir','rename','run','seq']}";

typedef struct {
    JsonNode *request;
    JsonArray *replacements;
    GPtrArray *texts;
} Variants;

static void record(const Variants *variants)
{
    g_ptr_array_add(variants->texts, pb_json_to_text(variants->request, FALSE));
}

static void vary(const Variants *variants, JsonNode *node);

static void vary_members(const Variants *variants, JsonObject *object)
{
    static const char *const extras[] = {"extra", "name", "path", "to", "pipeline"};
    g_autoptr(GList) names = json_object_get_members(object);

    for (const GList *at = names; at; at = at->next) {
        g_autofree char *name = g_strdup(at->data);
        JsonNode *original = json_object_dup_member(object, name);

        json_object_remove_member(object, name);
        record(variants);
        for (guint i = 0; i < json_array_get_length(variants->replacements); i++) {
            json_object_set_member(object, name, json_array_dup_element(variants->replacements, i));
            record(variants);
            json_object_remove_member(object, name);
        }
        json_object_set_member(object, name, original);
        /* The leaf is the same everywhere, and is varied where it is the plan. */
        if (!g_str_equal(name, "do") && !g_str_equal(name, "cleanup") && !g_str_equal(name, "then"))
            vary(variants, original);
    }
    for (gsize i = 0; i < G_N_ELEMENTS(extras); i++) {
        if (json_object_has_member(object, extras[i]))
            continue;
        json_object_set_string_member(object, extras[i], "a");
        record(variants);
        json_object_remove_member(object, extras[i]);
    }
}

static void vary_elements(const Variants *variants, JsonArray *array)
{
    JsonNode *original = json_array_dup_element(array, 0);

    /* The replacement is first the last element, and in the end the only one. */
    for (guint round = 0; round < 2; round++) {
        for (guint i = 0; i < json_array_get_length(variants->replacements); i++) {
            json_array_add_element(array, json_array_dup_element(variants->replacements, i));
            record(variants);
            json_array_remove_element(array, json_array_get_length(array) - 1);
        }
        while (json_array_get_length(array) > 0)
            json_array_remove_element(array, 0);
    }
    json_array_add_element(array, original);
}

static void vary(const Variants *variants, JsonNode *node)
{
    if (JSON_NODE_HOLDS_OBJECT(node))
        vary_members(variants, json_node_get_object(node));
    else if (JSON_NODE_HOLDS_ARRAY(node) && json_array_get_length(json_node_get_array(node)) > 0)
        vary_elements(variants, json_node_get_array(node));
}

static GPtrArray *make_variants(void)
{
    g_autofree char *list = pbt_json("%s", replacements);
    g_autoptr(JsonObject) parsed = pbt_parse(list);
    GPtrArray *texts = g_ptr_array_new_null_terminated(0, g_free, TRUE);

    for (gsize i = 0; i < G_N_ELEMENTS(valid); i++) {
        g_autofree char *text = pbt_json("%s", valid[i]);
        g_autoptr(JsonNode) request = json_from_string(text, NULL);
        g_autoptr(PbRequest) accepted = pb_request_new(text, strlen(text), NULL, NULL);
        const Variants variants = {request, json_object_get_array_member(parsed, "all"), texts};

        g_assert_nonnull(accepted);
        record(&variants);
        vary(&variants, request);
    }
    return texts;
}

/* The rules that the schema's description leaves to the broker. */
static gboolean needs_whole_plan(const GError *error)
{
    return error && (strstr(error->message, "cannot be a sandbox's workspace") ||
                     strstr(error->message, "only for the requester's own steps") ||
                     strstr(error->message, "the plan has no step"));
}

static void test_schema(void)
{
    static const char judge[] =
        "import json, sys, jsonschema\n"
        "schema = json.load(open('/usr/share/planbroker/request.schema.json'))\n"
        "jsonschema.Draft202012Validator.check_schema(schema)\n"
        "validator = jsonschema.Draft202012Validator(schema)\n"
        "for line in open(sys.argv[1]): print(int(validator.is_valid(json.loads(line))), end='')";
    static const char path[] = PBT_SCRATCH "/requests";
    g_autoptr(GPtrArray) texts = make_variants();
    g_autofree char *lines = g_strjoinv("\n", (char **)texts->pdata);
    g_autoptr(PbtProcess) verdicts = NULL;

    pbt_write("root", path, 0644, lines);
    verdicts = pbt_run("alice", NULL, PBT_ARGV("python3", "-c", judge, path));
    pbt_assert_status(verdicts, 0);
    g_assert_cmpuint(verdicts->out_length, ==, texts->len);
    for (guint i = 0; i < texts->len; i++) {
        const char *text = texts->pdata[i];
        g_autoptr(GError) error = NULL;
        g_autoptr(PbRequest) request = pb_request_new(text, strlen(text), NULL, &error);

        if ((request != NULL) != (verdicts->out[i] == '1') && !needs_whole_plan(error)) {
            g_test_message("%s: %s", text, error ? error->message : "only the schema refuses it");
            g_test_fail();
        }
    }
    g_test_message("%u requests compared", texts->len);
}

static void assert_example(const char *const *argv)
{
    g_autoptr(PbtProcess) allowed = NULL;
    g_autoptr(PbtProcess) denied = NULL;

    pbt_allow_all();
    allowed = pbt_run("alice", NULL, argv);
    pbt_assert_status(allowed, 0);
    g_assert_cmpstr(allowed->out, ==, "root\n");
    pbt_rule("return NO;");
    denied = pbt_run("alice", NULL, argv);
    pbt_assert_status(denied, 125);
    pbt_assert_contains(denied->err, "olicy");
}

static void test_busctl(void)
{
    assert_example(PBT_ARGV(EXAMPLES "busctl.sh"));
}

static void test_python(void)
{
    static const char program[] = EXAMPLES "client.py";

    assert_example(PBT_ARGV(program, "id", "-un"));
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    pbt_add("/other-clients/the-schema-agrees-with-the-validator", test_schema);
    pbt_add("/other-clients/the-busctl-example-runs", test_busctl);
    pbt_add("/other-clients/the-python-example-runs", test_python);
    return g_test_run();
}
