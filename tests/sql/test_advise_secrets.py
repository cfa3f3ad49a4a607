"""Secrets of many kinds are planted in keys and lines, and looked for in all that comes out."""

import base64
import json
import random
import string
import uuid

from harness.advice import AdviceTest
from harness.shell import main

VALUE = "purple monkey dishwasher"


def secrets(chance):
    """Pairs of a key, with {} for its secret, and that secret."""
    def text(alphabet, size):
        return "".join(chance.choices(alphabet, k=size))

    def base64url(size):
        return base64.urlsafe_b64encode(chance.randbytes(size)).decode().rstrip("=")

    tokens = [chance.randbytes(16).hex(), str(uuid.UUID(bytes=chance.randbytes(16))),
              base64url(24), base64.b64encode(chance.randbytes(24)).decode(),
              f"eyJ{base64url(15)}.{base64url(30)}.{base64url(32)}", text(string.digits, 9),
              text(string.ascii_lowercase + string.digits, 26), text(string.ascii_letters, 20),
              text(string.ascii_lowercase, 24), text(string.ascii_uppercase + "234567", 20),
              ".".join(str(chance.randrange(100, 256)) for _ in range(4)),
              f"2001:db8::{text('abcdef', 4)}:{text('abcdef', 4)}",
              "marianne.dupont@example.org", "marianne.dupont%40example.org"]
    for token in tokens:
        yield from ((key, token) for key in ("{}", "cart:{}:items", "/files/{}/a.pdf"))
    for key in ("/login?next={}", "/a?x=1&{}", "/a;sid={}", "session:{}", "/users/{}/orders",
                "https://admin:{}@host.example/a"):
        yield key, "marianne"


class Secrets(AdviceTest):
    def output(self, *arguments):
        """The screen or the error, and any files."""
        for file in self.out.glob("*"):
            file.unlink()
        run = self.command(*arguments)
        return run.stdout + run.stderr + "".join(file.read_text() for file in self.out.glob("*"))

    def assertHides(self, secret, output):
        """No eight characters of it in a row are shown."""
        parts = {secret[start:start + 8] for start in range(len(secret) - 7)}
        self.assertEqual([part for part in parts if part in output], [], secret)

    def test_no_report_shows_a_secret_unless_it_is_asked_to(self):
        for key, secret in secrets(random.Random(0)):
            self.db.table("log", [key.format(secret), "other", key.format(secret)])
            masked, whole = (self.db.value(
                "SELECT advice || lru_advice_render(advice) || lru_advice_render(advice, 'html') "
                "FROM (SELECT lru_advise('log', {}) AS advice LIMIT 1 OFFSET 0)", options)
                for options in ("{}", '{"show_keys": true}'))
            self.assertHides(secret, masked)
            self.assertIn(secret, whole)

    def test_the_command_on_a_web_log(self):
        planted = [(key, secret) for key, secret in secrets(random.Random(1)) if key[0] == "/"]
        self.write("access.log", [
            f'192.0.2.77 - - [01/Mar/2024:10:{n:02}:00 +0000] "GET {key.format(secret)} HTTP/1.1" '
            f'200 5000 "-" "-" {"HIT" if n else "MISS"}' for n in range(3)
            for key, secret in planted])
        output = self.output("access.log", "--server=nginx", "--ttl=10m", "--target=0.5")
        self.assertIn("/files/*", output)
        for _, secret in *planted, (None, "192.0.2.77"):
            self.assertHides(secret, output)
        self.assertIn(planted[0][1], self.output("access.log", "--show-keys"))

    def test_a_redis_value_is_never_shown(self):
        lines = [f'170000000{n}.5 [0 10.0.0.7:5000] "{command}" "page:{n % 2}"' + rest
                 for n in range(6) for command, rest in (("GET", ""), ("SET", f' "{VALUE}"'))][1:]
        for wrap in (str, "<<{}".format, "~ {}".format, lambda line: json.dumps({"m": line}),
                     lambda line: '"' + line.replace('"', '""') + '"'):
            self.write("monitor.txt", map(wrap, lines))
            for options in [], ["--format=lines"], ["--format=combined"], ["--format=lirs"]:
                output = self.output("monitor.txt", "--show-keys", *options)
                for word in VALUE.split():
                    self.assertFalse(word in output, (wrap(lines[0]), options))


if __name__ == "__main__":
    main()
