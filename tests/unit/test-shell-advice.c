/* Each refusal of the shell compiler names its place, and what it advises does compile. */
#include "advice.h"
#include "shell-world.h"

#include <string.h>

static void test_advice(void)
{
    for (PbRefusal refusal = PB_REFUSAL_NONE + 1; refusal < PB_REFUSAL_COUNT; refusal++) {
        g_autofree char *message = pb_refusal_describe(refusal, "*", PB_AUDIENCE_COMMAND_LINE);
        g_autofree char *pattern = g_strconcat("!line 2, column *", message, "*", NULL);
        PbShellOptions options = pbt_shell_options();

        g_assert_nonnull(PBT_ADVICE[refusal].refused);
        options.sandboxed = refusal == PB_REFUSAL_REDIRECTION_IN_SANDBOX;
        options.cwd = options.sandboxed ? "/workspace" : options.cwd;

        g_autofree char *script = g_strconcat("\n", PBT_ADVICE[refusal].refused, NULL);
        g_autofree char *refused = pbt_shell_abbreviate(script, &options);
        g_autofree char *advised = pbt_shell_abbreviate(PBT_ADVICE[refusal].advised, &options);

        if (!g_pattern_match_simple(pattern, refused) || *advised == '!' ||
            g_str_has_prefix(advised, "invalid")) {
            g_test_message("%s\n  gives %s\n  and then %s", PBT_ADVICE[refusal].refused, refused,
                           advised);
            g_test_fail();
        }
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/shell-advice/what-a-refusal-advises-compiles", test_advice);
    return g_test_run();
}
