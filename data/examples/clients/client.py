#!/usr/bin/python3
"""Runs its arguments as root through planbroker: client.py id -un. Needs PyGObject."""
import json
import sys

from gi.repository import Gio, GLib

NAME = "org.planbroker.Broker1"
bus = Gio.bus_get_sync(Gio.BusType.SYSTEM)


def call(path, interface, method, signature, *arguments):
    reply = bus.call_sync(NAME, path, interface, method, GLib.Variant(signature, arguments),
                          None, Gio.DBusCallFlags.NONE, GLib.MAXINT)
    return reply.unpack()


request = {"reason": "an example", "privileged": True, "plan": {"op": "run", "argv": sys.argv[1:]}}
try:
    (job,) = call("/org/planbroker/Broker1", NAME, "Submit", "(s)", json.dumps(request))
except GLib.Error as error:
    sys.exit(error.message)

result, cursor, told = {}, "", False
while "exit_code" not in result:
    text, cursor = call(job, "org.planbroker.Job1", "Watch", "(sasu)", cursor, [], 60000)
    result = json.loads(text)
    if "approval" in result and not told:
        print("Waiting for a person:", result["approval"]["command"], file=sys.stderr)
        told = True

sys.stdout.write(result["stdout"])
sys.stderr.write(result["stderr"])
if "error" in result:
    print(result["error"]["message"], file=sys.stderr)
sys.exit(result["exit_code"])
