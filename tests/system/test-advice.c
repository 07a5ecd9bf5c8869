/* What a refusal of the shell compiler advises runs through the broker as it does under bash. */
#include "../unit/advice.h"
#include "harness.h"

#include <glib/gstdio.h>

#define SUDOERS "/etc/sudoers.d/advice"
#define PROGRAM "/usr/local/bin/a"

/* The output and the status, and what is left in the home directory. */
static char *observe(const char *script, const char *runner)
{
    static const char frame[] =
        "cd; rm -rf ./*; mkdir -p bin/sub v/bin 1; echo X=1 | tee f >env; "
        "for p in bin/mine x v/bin/b 1/b; do cp " PROGRAM " $p; done; "
        "env -i PATH=/usr/local/bin:/usr/bin HOME=$HOME USER=alice LANG=C.UTF-8 $1 -c \"$2\" | "
        "sed -E 's,/tmp/[^ ]+,/tmp/new,g'; echo \"status $PIPESTATUS\"; "
        "find * -printf '%p %m %u\\n' | sort; tail f g bin/f";
    g_autoptr(PbtProcess) run =
        pbt_run("alice", NULL, PBT_ARGV("bash", "-c", frame, "_", runner, script));

    return g_strdup(run->out);
}

static void test_advice(void)
{
    pbt_allow_all();
    pbt_write("root", SUDOERS, 0440, "alice ALL=(ALL) NOPASSWD: ALL\n");
    pbt_write("root", PROGRAM, 0755, "#!/bin/sh\necho ${*:-1} $X $VIRTUAL_ENV\n");
    pbt_shell("root", "for p in b c d; do cp " PROGRAM " /usr/local/bin/$p; done");
    for (PbRefusal refusal = PB_REFUSAL_NONE + 1; refusal < PB_REFUSAL_COUNT; refusal++) {
        const char *script = PBT_ADVICE[refusal].advised;
        const gboolean sandboxed = refusal == PB_REFUSAL_REDIRECTION_IN_SANDBOX;
        g_autofree char *brokered =
            observe(script, sandboxed ? "planctl run --sandbox bin" : "planctl run");
        g_autofree char *direct = observe(sandboxed ? "a >bin/f" : script, "bash");

        if (!g_str_equal(brokered, direct)) {
            g_test_message("=== script\n%s\n=== bash\n%s=== broker\n%s", script, direct, brokered);
            g_test_fail();
        }
    }
    g_assert_no_errno(g_unlink(SUDOERS));
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    pbt_add("/advice/what-a-refusal-advises-does-what-bash-does", test_advice);
    return g_test_run();
}
