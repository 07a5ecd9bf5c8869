/* planctl's commands. Each gets its own name as argv[0], and returns the exit status. A --host
 * that stood before the name arrives as the first option. SIGPIPE is ignored. */
#pragma once

#include "base/error.h"

int pb_command_approve(int argc, char **argv);
int pb_command_audit(int argc, char **argv);
int pb_command_cancel(int argc, char **argv);
int pb_command_check(int argc, char **argv);
int pb_command_confirm(int argc, char **argv);
int pb_command_convert(int argc, char **argv);
int pb_command_deny(int argc, char **argv);
int pb_command_diff(int argc, char **argv);
int pb_command_doctor(int argc, char **argv);
int pb_command_grants(int argc, char **argv);
int pb_command_history(int argc, char **argv);
int pb_command_jobs(int argc, char **argv);
int pb_command_logs(int argc, char **argv);
int pb_command_mcp(int argc, char **argv);
int pb_command_relay(int argc, char **argv);
int pb_command_rule(int argc, char **argv);
int pb_command_run(int argc, char **argv);
int pb_command_show(int argc, char **argv);
int pb_command_setup(int argc, char **argv);
int pb_command_hook(int argc, char **argv);
int pb_command_sudo(int argc, char **argv);
int pb_command_sudoedit(int argc, char **argv);
int pb_command_task(int argc, char **argv);
int pb_command_undo(int argc, char **argv);
int pb_command_wait(int argc, char **argv);
int pb_command_watch(int argc, char **argv);
