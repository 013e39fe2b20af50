"""The `willow` command: Django's management commands under the product's name."""

import io
import os
import signal
import sys

USAGE = """\
usage: willow COMMAND [options]

  serve      migrate the database and run Willow
  setup      make an organization and its admin
  apikey     print a new API key for a member
  password   print a link with which a member chooses a password
  beta       switch Meetings on or off for an organization
  rehearse   play a transcript through the meeting path, with no real call
  import     make meetings of transcript files
  bridge     connect an agent on this computer to a live meeting
  explain    show how Willow reads a link, a mention, a question or a file
  doctor     check each configured service, or try a real call
  health     say whether a role on this machine is well
  backup     write the whole database to one file
  restore    fill an empty database from a backup
  rotatekey  encrypt every secret again with the newest key

`willow COMMAND --help` describes one; `willow help` also lists Django's commands.
"""


def main() -> None:
    if sys.argv[1:] in ([], ["-h"], ["--help"]):
        print(USAGE, end="")
        return
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # speech may hold what this terminal cannot show
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "willow.settings")
    if sys.argv[1] == "serve":
        from willow.server import serve

        serve.main(sys.argv[2:])
        return
    if sys.argv[1] == "bridge":
        from willow import bridge

        bridge.main(sys.argv[2:])
        return
    if sys.argv[1] == "health":
        from willow.server import health

        health.main(sys.argv[2:])
        return
    from django.core.management import execute_from_command_line

    try:
        execute_from_command_line(["willow", *sys.argv[1:]])
        sys.stdout.flush()
    except BrokenPipeError:  # as after `| head`; a last flush would only fail again
        os._exit(128 + signal.SIGPIPE)
