/* A plan's rows, and their way through a preview to a client. */
#include "base/lookup.h"
#include "plan/show/outline.h"
#include "plan/show/render.h"
#include "tests/system/harness.h"
#include "tests/system/random-plan.h"
#include "tests/unit/plans.h"

#include <string.h>

#define EDIT "{'op':'edit-file','path':'/etc/a','old':'x\\n','new':'y\\n'}"

static JsonObject *make_preview(const PbRows *rows)
{
    g_autofree char *json = pb_rows_to_json(rows, G_MAXSIZE);
    g_autofree char *preview = g_strdup_printf("{\"rows\":%s}", json);

    return pbt_parse(preview);
}

static void test_each_part_of_a_plan_has_its_kind_and_role(void)
{
    g_autoptr(PbPlan) plan = pbt_plan(SEQ(AS_ROOT(EDIT) "," SETENV("TZ", "UTC", RUN("'sh'"))));
    g_autoptr(PbRows) rows = pb_outline_plan(plan, PB_RENDER_WHOLE);
    g_autoptr(JsonObject) preview = make_preview(rows);

    pbt_assert_json(preview,
                    "{'rows':[{'kind':'warning','first_step':2,'last_step':2},"
                    "{'kind':'heading','depth':0,'first_step':1,'last_step':2},"
                    "{'kind':'step','depth':1,'indent':2,'spans':[{'role':'number','text':'1.'},"
                    "{'role':'root','text':'[ROOT]'},{'role':'text','text':'{edit-file} /etc/a'}]},"
                    "{'kind':'input','spans':[{'role':'mark'},{'role':'removed','text':'x'}]},"
                    "{'kind':'input','spans':[{'role':'mark'},{'role':'added','text':'y'}]},"
                    "{'kind':'step','spans':[{'role':'number'},{'role':'user','text':'[as alice]'},"
                    "{'role':'flags','text':'(opaque)'},{'role':'text','text':'/usr/bin/sh'}]},"
                    "{'kind':'detail','first_step':2,'spans':[{'text':'env TZ=UTC'}]}]}");
}

static void test_a_client_gets_the_rows_that_the_digest_is_of(void)
{
    for (int round = 0; round < 300; round++) {
        g_auto(PbtRandomPlan) random;

        pbt_random_plan_init(&random, (guint32)g_test_rand_int());
        g_autoptr(PbPlan) plan = pbt_plan_bind(random.request->str, random.request->len, NULL);
        g_autoptr(PbRows) sent = pb_outline_plan(plan, PB_RENDER_WHOLE);
        g_autoptr(JsonObject) preview = make_preview(sent);
        g_autoptr(PbRows) received = pb_rows_from_preview(preview);
        g_autofree char *text = pb_render_plan(plan, PB_RENDER_WHOLE);
        g_autofree char *shown = pb_rows_to_text(received);
        g_autofree char *before = pb_rows_to_json(sent, G_MAXSIZE);
        g_autofree char *after = pb_rows_to_json(received, G_MAXSIZE);

        g_assert_cmpstr(shown, ==, text);
        g_assert_cmpstr(after, ==, before);
        g_assert_null(pb_rows_to_json(sent, strlen(before) - 1));
    }
}

static void test_a_preview_without_rows_is_still_shown_whole(void)
{
    g_autoptr(JsonObject) preview =
        pbt_parse("{\"warnings\":[\"Mind it\"],\"text\":\"1. [ROOT] a\\n\\n     | b \\n\"}");
    g_autoptr(PbRows) rows = pb_rows_from_preview(preview);
    g_autofree char *text = pb_rows_to_text(rows);
    g_auto(GStrv) warnings = pb_rows_to_warnings(rows);

    g_assert_cmpstr(text, ==, pbt_string(preview, "text"));
    g_assert_cmpstrv(warnings, PBT_ARGV("Mind it"));
}

static void test_a_row_of_a_later_release_is_shown_plainly(void)
{
    g_autoptr(JsonObject) preview =
        pbt_parse("{\"rows\":[{\"kind\":\"new\",\"spans\":[{\"role\":\"new\",\"text\":\"a\"}]}]}");
    g_autoptr(PbRows) rows = pb_rows_from_preview(preview);
    g_autofree char *text = pb_rows_to_text(rows);

    g_assert_cmpstr(text, ==, "a\n");
    g_assert_cmpint(pb_rows_get_span(rows, 0, 0).role, ==, PB_SPAN_TEXT);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/rows/each-part-of-a-plan-has-its-kind-and-role",
                    test_each_part_of_a_plan_has_its_kind_and_role);
    g_test_add_func("/rows/a-client-gets-the-rows-that-the-digest-is-of",
                    test_a_client_gets_the_rows_that_the_digest_is_of);
    g_test_add_func("/rows/a-preview-without-rows-is-still-shown-whole",
                    test_a_preview_without_rows_is_still_shown_whole);
    g_test_add_func("/rows/a-row-of-a-later-release-is-shown-plainly",
                    test_a_row_of_a_later_release_is_shown_plainly);
    return g_test_run();
}
