/* A working day on a server. The agent has an account of its own, in the group planbroker-inspect,
 * and no other rule is installed. An administrator answers whatever the console asks. */
#include "client.h"
#include "model.h"

enum {
    LEAST_COMMANDS = 50,
    MOST_ANSWERS = 8,
};

typedef struct {
    PbtProcess *console;
    PbtProcess *agent;
    gsize answered; /* how much of the console's output */
    guint answers;
    guint commands;
} Day;

/* The administrator says "y" to a grant and to what is opaque, and "g" to any other plan. */
static void attend(Day *day)
{
    pbt_poll(day->console);

    const char *unread = day->console->out + day->answered;
    if (!strstr(unread, QUESTION))
        return;
    pbt_type(day->console,
             strstr(unread, "asks for a grant") || strstr(unread, "(opaque)") ? "y\n" : "g\n");
    day->answered = day->console->out_length;
    day->answers++;
}

static void run_to_its_end(Day *day, const char *const *argv)
{
    g_autoptr(PbtProcess) process = pbt_start("alice", NULL, argv);

    PBT_WAIT_UNTIL((attend(day), pbt_poll(process)));
    pbt_assert_status(process, 0);
}

/* The agent's own shell runs these, one after the other, with the stand-in as its sudo. */
static void use_shell(Day *day, const char *task, const char *const *commands)
{
    g_autofree char *script = g_strjoinv("\n", (char **)commands);

    day->commands += g_strv_length((char **)commands);
    if (task)
        run_to_its_end(
            day, PLANCTL("task", "--for", "1h", "--reason", task, "--", "bash", "-exc", script));
    else
        run_to_its_end(day, PBT_ARGV("env", "PATH=/usr/libexec/planbroker/shim:/usr/bin", "bash",
                                     "-exc", script));
}

static void use_tool(Day *day, const char *tool, const char *arguments)
{
    static int calls;
    g_autofree char *tag = g_strdup_printf("day%dx", ++calls);

    order(day->agent, "{'tag':'%s','tool':'%s','arguments':{%s,'wait_seconds':45}}", tag, tool,
          arguments);
    PBT_WAIT_UNTIL((attend(day), is_answered(day->agent, tag)));

    g_autoptr(JsonObject) result = collect(day->agent, tag);
    pbt_assert_json(result, "{'structuredContent':{'state':'%s'}}",
                    g_str_equal(tool, "grant") ? "running" : "succeeded");
}

static void use_mcp(Day *day, const char *const *commands)
{
    for (; *commands; commands++, day->commands++) {
        g_autofree char *arguments = g_strdup_printf("'command':'%s'", *commands);

        use_tool(day, "execute", arguments);
    }
}

/* Hours pass between two pieces of work, and no grant lasts that long. */
static void take_a_break(void)
{
    pbt_shell("root", "planctl grants --json | jq -r '.[].job' | xargs -rn 1 planctl cancel");
}

static void set_up_the_service(Day *day)
{
    use_shell(
        day, "set up the web service",
        PBT_ARGV(
            "echo 'deb [trusted=yes] file:/srv/repo ./' | sudo tee /etc/apt/sources.list",
            "sudo apt-get update", "sudo DEBIAN_FRONTEND=noninteractive apt-get install -y webapp",
            "sudo useradd --system --no-create-home webapp", "sudo mkdir -p /etc/webapp /srv/www",
            "printf 'PORT=8000\\nROOT=/srv/wwx\\n' | sudo tee /etc/webapp/webapp.conf",
            "sudo sed -i s/8000/8080/ /etc/webapp/webapp.conf",
            "echo hello | sudo tee /srv/www/index.html",
            "sudo chown -R webapp:webapp /srv/www /var/log/webapp",
            "sudo chmod 750 /var/log/webapp",
            "sudo cp /etc/webapp/webapp.conf /etc/webapp/webapp.conf.orig",
            "sudo mkdir -p /etc/systemd/system/webapp.service.d",
            "printf '[Service]\\nNice=5\\n' | sudo tee /etc/systemd/system/webapp.service.d/a.conf",
            "sudo systemctl daemon-reload", "sudo systemctl enable --now webapp",
            "sudo apt-get clean"));
    pbt_shell("root", "until systemctl is-failed webapp; do sleep 0.05; done");
}

static void find_the_fault(Day *day)
{
    const guint answers = day->answers;

    use_mcp(day,
            PBT_ARGV("sudo systemctl --failed --no-legend | grep webapp",
                     "sudo systemctl status webapp --no-pager | head -20",
                     "sudo journalctl -u webapp -n 50 --no-pager | grep -i error",
                     "sudo systemctl cat webapp", "sudo ss -tlnp", "sudo ls -l /var/log/webapp",
                     "sudo tail -n 20 /var/log/webapp/error.log | grep wwx",
                     "ps aux --sort=-%mem | head -5", "df -h; free -m",
                     "sudo du -sh /var/log /srv | sort -h", "dpkg -l | grep webapp",
                     "ip -br addr"));
    use_shell(day, NULL,
              PBT_ARGV("sudo journalctl -b -p err --no-pager | wc -l", "sudo lsof -nP -p 1 | wc -l",
                       "sudo grep -c wwx /var/log/webapp/error.log",
                       "sudo systemctl list-timers --no-pager", "sudo dpkg -L webapp"));
    g_assert_cmpuint(day->answers, ==, answers);
}

static void mend_it(Day *day)
{
    use_mcp(
        day,
        PBT_ARGV(
            "sudo sed -i s/wwx/www/ /etc/webapp/webapp.conf",
            "sudo systemctl reset-failed webapp && sudo systemctl restart webapp",
            "curl -fsS --retry 20 --retry-all-errors --retry-delay 1 127.0.0.1:8080 | grep hello",
            "sudo truncate -s 0 /var/log/webapp/error.log",
            "sudo kill -0 $(systemctl show -P MainPID webapp)"));
}

static void manage_users(Day *day)
{
    use_tool(day, "grant", "'reason':'add two accounts','seconds':1800");
    use_mcp(day,
            PBT_ARGV("sudo groupadd deployers",
                     "for u in dev1 dev2; do sudo useradd -m -s /bin/bash -G deployers $u; done",
                     "echo dev1:first-password | sudo chpasswd -c SHA256", "sudo chage -d 0 dev1",
                     "sudo install -d -m 700 -o dev1 /home/dev1/.ssh",
                     "echo ssh-ed25519 AAAA | sudo tee -a /home/dev1/.ssh/authorized_keys",
                     "sudo usermod -aG adm dev1", "sudo passwd -l dev2",
                     "sudo chgrp deployers /srv/www && sudo chmod g+w /srv/www",
                     "sudo userdel -r dev2", "id dev1 | grep deployers"));
}

static void do_odd_jobs(Day *day)
{
    use_shell(day, NULL,
              PBT_ARGV("sudo python3 -c 'import os; print(os.listdir(\"/root\"))'",
                       "sudo -u postgres mkdir /var/lib/postgresql/backup",
                       "sudo -u postgres tar -czf /var/lib/postgresql/backup/www.tgz -C /srv www",
                       "sudo tar -czf /root/webapp.tgz -C /etc webapp",
                       "sudo rm /etc/webapp/webapp.conf.orig", "sudo systemctl restart webapp"));
}

static void assert_job_is_recorded(JsonArray *jobs, guint index, JsonNode *node, gpointer steps)
{
    JsonObject *job = json_node_get_object(node);
    JsonArray *listed = json_object_get_array_member(job, "steps");
    g_autoptr(JsonArray) started = pbt_journal(pbt_string(job, "job"), "step-started");

    g_assert_cmpuint(pbt_count_records(pbt_string(job, "job"), "decided"), >=, 1);
    for (guint i = 0; i < json_array_get_length(listed); i++) {
        JsonObject *step = json_array_get_object_element(listed, i);
        gboolean found = !pbt_find(step, "program");

        for (guint j = 0; j < json_array_get_length(started); j++) {
            JsonObject *record = json_array_get_object_element(started, j);
            g_autoptr(JsonNode) argv =
                json_from_string(pbt_string(record, "PLANBROKER_ARGV"), NULL);

            found |= json_node_equal(argv, pbt_find(step, "argv")) &&
                     g_str_equal(pbt_string(record, "PLANBROKER_USER"), pbt_string(step, "user"));
        }
        g_assert_true(found);
        ++*(guint *)steps;
    }
}

static void test_a_day_takes_one_password_and_few_answers(void)
{
    pbt_shell("root", PBT_SOURCE "/tests/system/day-set-up; usermod -aG planbroker-inspect alice");
    g_autoptr(PbtProcess) console = open_session("admin");
    g_autoptr(PbtProcess) agent = connect_as("alice", "2");
    void (*const WORK[])(Day * day) = {set_up_the_service, find_the_fault, mend_it, manage_users,
                                       do_odd_jobs};
    Day day = {console, agent};
    guint steps = 0;

    for (gsize i = 0; i < G_N_ELEMENTS(WORK); i++) {
        WORK[i](&day);
        take_a_break();
    }

    g_autofree char *text = pbt_shell_output("alice", "planctl jobs --json");
    g_autoptr(JsonNode) jobs = json_from_string(text, NULL);
    json_array_foreach_element(json_node_get_array(jobs), assert_job_is_recorded, &steps);
    g_test_message("%u commands, %u steps, %u answers", day.commands, steps, day.answers);
    g_assert_cmpuint(day.commands, >=, LEAST_COMMANDS);
    g_assert_cmpuint(json_array_get_length(json_node_get_array(jobs)), >, day.commands);
    g_assert_cmpuint(day.answers, <=, MOST_ANSWERS);
    g_assert_cmpuint(count_password_prompts(console), ==, 1);
    pbt_shell("root", "test $(journalctl -u polkit | grep -c 'successfully authenticated') = 1");
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    pbt_add("/day/a-day-takes-one-password-and-few-answers",
            test_a_day_takes_one_password_and_few_answers);
    return g_test_run();
}
